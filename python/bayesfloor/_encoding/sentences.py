"""Embeddings from a pretrained sentence encoder in the ONNX format. Imported on first use."""

from functools import lru_cache, partial
from itertools import batched, groupby
from pathlib import Path
from typing import Any, NamedTuple, Self

import huggingface_hub
import numpy as np
import onnxruntime
from tokenizers import Tokenizer, Truncation

from bayesfloor._runtime.arrays import Array
from bayesfloor._runtime.context import ExecutionContext
from bayesfloor._runtime.threads import run_all

MODEL_FILES = "tokenizer.json", "onnx/model.onnx"
MAX_TOKENS = 256
MAX_BATCH_SIZE = 16


class SentenceEncoder(NamedTuple):
    """A model's directory, or its name on the Hugging Face Hub. A pickle holds no weights."""

    location: Path | str
    context: ExecutionContext

    @classmethod
    def load(cls, location: Any, context: ExecutionContext) -> Self:
        """Load the model that the option `text_encoder` names, downloading it if necessary."""
        if not isinstance(location, str | Path):
            raise TypeError(
                f"text_encoder must be a model's name or directory, got {type(location).__name__}."
            )
        if isinstance(location, Path) or Path(location).is_dir() or location.count("/") != 1:
            location = Path(location).resolve()
        _load_model(location)
        return cls(location, context)

    def embed_texts(self, texts: list[str]) -> Array:
        """Return, for each text, the mean of its tokens' vectors, scaled to unit length."""
        tokenizer, session = _load_model(self.location)
        tokens = [tokenizer.encode(text).ids for text in texts]
        # A batch of equal lengths needs no padding, so no text's vector depends on the others.
        order = sorted(range(len(texts)), key=lambda index: len(tokens[index]))
        tasks = [
            partial(_embed_batch, session, [tokens[index] for index in batch])
            for _, indices in groupby(order, key=lambda index: len(tokens[index]))
            for batch in batched(indices, MAX_BATCH_SIZE, strict=False)
        ]
        batches = []
        with self.context.create_progress_bar("embedding text") as report:
            for vectors in run_all(tasks, self.context.thread_count):
                batches.append(vectors)
                report(len(batches) / len(tasks))
        return np.asarray(np.vstack(batches)[np.argsort(order)])


def _embed_batch(session: Any, tokens: list[list[int]]) -> Array:
    ids = np.array(tokens, np.int64)
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
    feed = {each.name: inputs[each.name] for each in session.get_inputs()}
    means = session.run(None, feed)[0].mean(axis=1)
    return np.asarray(means / np.linalg.norm(means, axis=1, keepdims=True))


@lru_cache(maxsize=1)
def _load_model(location: Path | str) -> tuple[Any, Any]:
    tokenizer_path, model_path = (_find_file(location, name) for name in MODEL_FILES)
    options = onnxruntime.SessionOptions()
    # Without a thread pool of its own, the session is safe in a forked child.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    try:
        tokenizer = Tokenizer.from_file(tokenizer_path)
        session = onnxruntime.InferenceSession(model_path, options, ["CPUExecutionProvider"])
    except Exception as error:  # neither library has a narrower base class
        raise ValueError(f"text_encoder {str(location)!r} could not be read: {error}") from error
    tokenizer.padding, tokenizer.truncation = None, Truncation(MAX_TOKENS)
    return tokenizer.compile(), session


def _find_file(location: Path | str, name: str) -> str:
    message = (
        f"text_encoder must be a directory, or a model on the Hugging Face Hub, with the files "
        f"{' and '.join(MODEL_FILES)}, but {name} was not found for {str(location)!r}."
    )
    if isinstance(location, Path):
        if not (location / name).is_file():
            raise ValueError(message)
        return str(location / name)
    try:
        return huggingface_hub.hf_hub_download(location, name)
    except (OSError, ValueError, huggingface_hub.errors.EntryNotFoundError) as error:
        raise ValueError(f"{message} {' '.join(str(error).split())}") from error
