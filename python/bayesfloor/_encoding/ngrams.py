"""TF-IDF encoding of text by its word and character n-grams. Imported on first use."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import scipy.sparse
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer

from bayesfloor._encoding.column_encoders import FeatureBlock
from bayesfloor._encoding.factor import ColumnValues, Factor, as_factor
from bayesfloor._encoding.parameters import PARAMETERS
from bayesfloor._encoding.sparse import SvdProjection
from bayesfloor._encoding.text_detection import as_strings
from bayesfloor._runtime.arrays import Array


@dataclass(frozen=True, slots=True)
class IdfWeights:
    """The inverse document frequency of each n-gram that two texts or more share."""

    shared: Array
    idf: Array
    singleton_idf: float

    @classmethod
    def fit(cls, counts: Any) -> Self:
        """Fit to the counts of each hashed n-gram in each text."""
        document_counts = np.bincount(counts.indices, minlength=PARAMETERS.hash_buckets)
        shared = np.flatnonzero(document_counts > 1)
        idf = np.log((1 + counts.shape[0]) / (1 + np.append(document_counts[shared], 1))) + 1
        return cls(shared, idf[:-1].astype(np.float32), float(idf[-1]))

    def transform(self, counts: Any) -> Any:
        """Return the shared n-grams' weights. The others count only in each text's norm."""
        idf = np.full(PARAMETERS.hash_buckets, self.singleton_idf, np.float32)
        idf[self.shared] = self.idf
        counts.data = (1 + np.log(counts.data)) * idf[counts.indices]
        norms = np.sqrt(counts.power(2).sum(axis=1))
        counts.data /= np.repeat(norms, np.diff(counts.indptr))
        return counts[:, self.shared]


@dataclass(frozen=True, slots=True)
class TextEncoder:
    """Word n-grams and within-word character n-grams, with equal total weight."""

    ngram_range: tuple[int, int]
    lowercase: bool
    weights: tuple[IdfWeights, ...]
    projection: SvdProjection | None
    sentence_encoder: Any = None
    """A `SentenceEncoder`, whose embeddings follow the projection."""
    embedding_scale: float = 1.0

    @classmethod
    def fit(
        cls, factor: Factor, *, lowercase: bool, sentence_encoder: Any = None
    ) -> tuple[Self, Factor, FeatureBlock]:
        """Fit to the distinct texts, so that duplicates have no weight, and encode the column.

        Unless `lowercase`, character n-grams keep their case, which matters in a code or a formula.
        """
        texts = _get_texts(factor)
        ngram_range = (
            PARAMETERS.character_ngram_range
            if sum(map(len, texts)) <= PARAMETERS.max_characters_for_all_ngrams
            else PARAMETERS.large_corpus_ngram_range
        )
        counts = _count_ngrams(texts, ngram_range, lowercase)
        weights = tuple(map(IdfWeights.fit, counts))
        matrix = _compute_tfidf(weights, counts)
        encoder = cls(
            ngram_range, lowercase, weights, SvdProjection.fit(matrix) if matrix.nnz else None
        )
        if sentence_encoder is None:
            return encoder, factor, encoder._project_rows(matrix, None, factor)
        # Like the projection, the embeddings get the total variance of one standardised column.
        embeddings = sentence_encoder.embed_texts(texts)
        scale = 1 / (float(np.sqrt(embeddings.var(axis=0).sum())) or 1)
        encoder = replace(encoder, sentence_encoder=sentence_encoder, embedding_scale=scale)
        return encoder, factor, encoder._project_rows(matrix, embeddings, factor)

    def transform(self, values: Factor) -> FeatureBlock:
        """Encode texts."""
        texts = _get_texts(values)
        matrix = _compute_tfidf(
            self.weights, _count_ngrams(texts, self.ngram_range, self.lowercase)
        )
        embeddings = self.sentence_encoder.embed_texts(texts) if self.sentence_encoder else None
        return self._project_rows(matrix, embeddings, values)

    def conform(self, values: ColumnValues, subject: str) -> tuple[Factor, Array]:
        """Accept any scalar values as text. Vectors are missing and novel."""
        if not isinstance(values, Factor) and values.ndim > 1:
            return Factor(np.zeros(len(values), np.intp), [None]), np.ones(len(values), bool)
        return as_factor(values), np.zeros(len(values), bool)

    def _project_rows(self, matrix: Any, embeddings: Array | None, factor: Factor) -> FeatureBlock:
        if self.projection is None:
            return FeatureBlock()
        block = self.projection.transform(matrix[factor.codes])
        if embeddings is None or block.numeric is None:
            return block
        scaled = self.embedding_scale * embeddings[factor.codes]
        return replace(block, numeric=np.hstack([block.numeric, scaled]))


def _get_texts(factor: Factor) -> list[str]:
    # A lone surrogate could not be hashed.
    return [text.encode(errors="replace").decode() for text in as_strings(factor.levels)]


def _count_ngrams(texts: list[str], ngram_range: tuple[int, int], lowercase: bool) -> list[Any]:
    """Count the word n-grams and the character n-grams of each text."""
    hashing = {
        "n_features": PARAMETERS.hash_buckets,
        "alternate_sign": False,
        "norm": None,
        "dtype": np.float32,
    }
    words = HashingVectorizer(
        ngram_range=PARAMETERS.word_ngram_range, token_pattern=r"\w+", **hashing
    )
    characters = HashingVectorizer(
        analyzer="char_wb", ngram_range=ngram_range, lowercase=lowercase, **hashing
    )
    # Tokenising each distinct word once is several times faster than tokenising every text.
    tokens = CountVectorizer(
        tokenizer=str.split, token_pattern=None, lowercase=lowercase, dtype=np.float32
    )
    token_counts = tokens.fit_transform([*texts, "-"])[:-1]  # "-" avoids an empty vocabulary
    counts = (
        words.transform(texts),
        token_counts @ characters.transform(tokens.get_feature_names_out()),
    )
    return [scipy.sparse.csr_array(matrix).sorted_indices() for matrix in counts]


def _compute_tfidf(weights: tuple[IdfWeights, ...], counts: list[Any]) -> Any:
    blocks = [each.transform(matrix) for each, matrix in zip(weights, counts, strict=True)]
    matrix = scipy.sparse.hstack(blocks, "csr")
    matrix.data /= np.sqrt(len(blocks), dtype=np.float32)
    return matrix
