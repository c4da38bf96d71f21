"""Every result as text, as a data frame and in a notebook."""

import numpy as np
import pandas as pd
import pytest

import bayesfloor as bf
from command_line import PETS

NAME, CLASSES = "<b>$x$</b>", np.array(["<i>", "$a", "b$"])
CODES = np.arange(150) % 3
X = pd.DataFrame(
    np.random.default_rng(0).normal(size=(150, 2)) + 4 * CODES[:, None], columns=[NAME, "y"]
)
LABELS = CLASSES[np.r_[2, CODES[1:]]]


@pytest.fixture(scope="module")
def results():
    study = bf.Study(X, LABELS)
    reference = bf.Reference(X[CODES == 0])
    drift = reference.compare(X[CODES == 1])
    return [
        drift,
        bf.DriftSeries(reference, [drift], names=["<i>"]),
        study.assess(target=0.9, predictions=LABELS[::-1]),
        study.bayes_error(),
        study.bayes_error(method="knn"),
        study.ceiling("f1", pos_label="<i>"),
        study.headroom(LABELS[::-1], by=LABELS),
        study.class_overlap(),
        study.select_features(min_features=2),
        study.suspect_labels(),
        study.learning_curve(),
        bf.hp_divergence(X[CODES == 0], X[CODES == 1]),
        bf.two_sample_test(X[CODES == 0], X[CODES == 1]),
    ]


def test_every_result_has_sentences_and_a_table(results):
    for result in results:
        assert all(line.endswith(".") for line in result.summary().splitlines() if line)
        frame = result.to_frame()
        assert len(frame)
        assert result.to_frame("polars").columns == frame.columns.tolist()


def test_a_notebook_gets_names_as_text(results):
    html = "".join(result._repr_html_() for result in results)
    assert "&lt;b&gt;<span>$</span>x" in html
    assert "<b>" not in html
    assert "<i>" not in html


def test_a_summary_of_free_text_rules_no_score_out():
    rng, labels = np.random.default_rng(0), np.arange(200) % 2
    words = np.array(list(map("".join, rng.choice(list("abcdef"), (60, 4)))))
    reviews = [" ".join(rng.choice(words[20 * label :][:40], 8)) for label in labels]
    summary = bf.bayes_error(pd.DataFrame({"review": reviews}), labels).summary()
    assert "No score is out of reach" in summary
    assert "the text in 'review'" in summary


def test_the_style_sets_the_syntax_of_suggested_options():
    result = bf.bayes_error(PETS.assign(leak=PETS["noise"] + 20 * (PETS["kind"] == "dog")), "kind")
    assert "drop=['leak'" in result.summary()
    assert "--drop leak" in result.summary(style="shell")
    with pytest.raises(ValueError, match="style must be"):
        result.summary(style="html")
