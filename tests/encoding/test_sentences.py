"""Text: no score is out of reach, and a sentence encoder adds what n-grams cannot see."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from huggingface_hub import hf_hub_download

import bayesfloor as bf
from bayesfloor._encoding.sentences import MODEL_FILES, SentenceEncoder
from bayesfloor._runtime.context import ExecutionContext

MODEL = "Xenova/all-MiniLM-L6-v2"
ANIMALS = (
    "dog cat horse tiger lion wolf bear zebra goat sheep rabbit monkey camel whale shark eagle owl "
    "frog snake deer fox otter panda moose donkey"
)
TOOLS = (
    "hammer wrench drill saw chisel pliers shovel ladder screwdriver axe clamp crowbar spanner "
    "mallet trowel rake scissors stapler lathe sander vise knife brush bolt hose"
)
# No noun repeats, so only its meaning can tell its class.
TEXTS = pd.DataFrame(
    {"text": [f"I have a picture of the {noun} here" for noun in f"{ANIMALS} {TOOLS}".split()]}
)
LABELS = np.repeat(["animal", "tool"], 25)


@pytest.fixture(scope="module")
def model_directory():
    try:
        paths = [hf_hub_download(MODEL, name) for name in MODEL_FILES]
    except OSError:
        pytest.skip(f"{MODEL} cannot be downloaded")
    return Path(paths[0]).parent


@pytest.mark.parametrize("space", ["auto", "scaled"])
def test_no_score_is_out_of_reach_on_text(space):
    rng = np.random.default_rng(0)
    words = rng.choice(f"{ANIMALS} {TOOLS}".split(), (1500, 8))
    frame = pd.DataFrame({"text": list(map(" ".join, words)), "x": rng.normal(size=1500)})
    study = bf.Study(frame, rng.random(1500) < 0.5, space=space)
    for result in study.bayes_error(), study.ceiling("roc_auc"), study.ceiling("f1"):
        assert result.verdict(1.0) == "cannot tell"
        assert "No score is out of reach" in result.summary()
    assert bf.ceiling(frame, rng.normal(size=1500), metric="rmse").verdict(0.0) == "cannot tell"


def test_a_sentence_encoder_generalises_to_new_words(model_directory):
    assert bf.ceiling(TEXTS, LABELS, metric="accuracy").reached < 0.75
    study = bf.Study(TEXTS, LABELS, text_encoder=MODEL)
    assert study.ceiling("accuracy").reached > 0.85
    local = bf.Study(TEXTS, LABELS, text_encoder=model_directory)
    assert np.array_equal(local.predictions, study.predictions)
    model = pickle.loads(pickle.dumps(study.fit_model()))
    new_texts = [f"I have a picture of the {noun} here" for noun in ("giraffe", "chainsaw")]
    assert model.predict(pd.DataFrame({"text": new_texts})).tolist() == ["animal", "tool"]


def test_an_embedding_depends_only_on_its_text(model_directory):
    encoder = SentenceEncoder.load(model_directory, ExecutionContext())
    texts = ["a cat", "", "word " * 2000, "a dog", "the stock market fell"]
    vectors = encoder.embed_texts(texts)
    assert vectors == pytest.approx(np.vstack([encoder.embed_texts([t]) for t in texts]), abs=1e-5)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1)
    assert vectors[0] @ vectors[3] > vectors[0] @ vectors[4] + 0.2


def test_an_unsuitable_directory_is_an_error(tmp_path):
    with pytest.raises(ValueError, match=r"tokenizer\.json was not found"):
        bf.Study(TEXTS, LABELS, text_encoder=str(tmp_path))
    (tmp_path / "onnx").mkdir()
    for name in MODEL_FILES:
        (tmp_path / name).write_text("{}")
    with pytest.raises(ValueError, match="could not be read"):
        bf.Study(TEXTS, LABELS, text_encoder=tmp_path)
