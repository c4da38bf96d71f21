"""The options that every analysis shares, and the `ModelCache` that they describe."""

from pathlib import Path
from typing import Any, Literal, NamedTuple, TypedDict, cast

import numpy as np

from bayesfloor._dataset.columns import LeftOutReason
from bayesfloor._dataset.dataset import Dataset
from bayesfloor._dataset.priors import Priors, apply_priors
from bayesfloor._encoding.labels import TargetKind
from bayesfloor._encoding.pipeline import encode_two_samples, read_labelled_table
from bayesfloor._encoding.raw_table import RawTable
from bayesfloor._encoding.roles import Names, is_name
from bayesfloor._learners.options import LearnerOptions
from bayesfloor._learners.presets import PRESETS
from bayesfloor._model.cache import SPACES, ModelCache
from bayesfloor._runtime import checks
from bayesfloor._runtime.context import ExecutionContext
from bayesfloor._runtime.extras import require_extra

_ENCODER_OPTIONS = "groups", "time", "keep", "drop", "target"
_CONTEXT_OPTIONS = "n_jobs", "progress", "rng", "max_queries", "client"
_LABELLED_OPTIONS = "target", "learners", "text_encoder"
_REUSABLE_OPTIONS = "preset", "text_encoder", "priors", "rng", "n_jobs"


class Options(TypedDict, total=False):
    """The options that every analysis takes. `Study` describes each."""

    preset: Literal["fast", "standard", "thorough"]
    learners: Any
    text_encoder: str | Path | None
    groups: Any
    time: Any
    priors: Priors
    keep: Names
    drop: Names
    target: TargetKind
    space: str | None
    max_queries: int | None
    rng: int | np.random.Generator | None
    n_jobs: int | None
    progress: bool | None
    client: Any


class PreparedTable(NamedTuple):
    """A labelled table that has been encoded, but not fitted."""

    cache: ModelCache
    raw_table: RawTable
    sentence_encoder: Any
    reusable_options: Options
    """The options that would apply to other rows too."""


def prepare_labelled(X: Any, labels: Any, options: Options) -> PreparedTable:
    """Encode rows and their labels."""
    context, learners = _create_context(options), _read_preset(options, "standard")
    sentence_encoder = _load_sentence_encoder(options.get("text_encoder"), context)
    data, raw_table = read_labelled_table(
        X, labels, sentence_encoder=sentence_encoder, **_get_encoder_options(options)
    )
    if options.get("learners") is not None:
        from bayesfloor._api.learners import read_learners

        reasons = LeftOutReason.LABEL, LeftOutReason.GROUPS
        excluded = {column.name for column in data.table.columns if column.left_out in reasons}
        excluded |= {raw_table.find_column(labels, "labels")} if is_name(labels) else set()
        learners = read_learners(options["learners"], X, excluded | {*raw_table.dropped}, learners)
    cache = _create_cache(data, context, learners, options)
    reusable = _select_reusable_options(options, raw_table, learners)
    return PreparedTable(cache, raw_table, sentence_encoder, reusable)


def prepare_two_samples(x: Any, y: Any, options: Options, engine: str = "auto") -> ModelCache:
    """Encode two samples as two classes. Nothing is fitted yet."""
    if unsupported := [name for name in _LABELLED_OPTIONS if name in options]:
        raise TypeError(f"{unsupported[0]!r} is not an option for two samples, only for labels.")
    context, learners = _create_context(options, engine), _read_preset(options, "fast")
    data = encode_two_samples(x, y, **_get_encoder_options(options))
    return _create_cache(data, context, learners, options)


def _read_preset(options: Options, default: str) -> LearnerOptions:
    name = checks.check_choice("preset", options.get("preset", default), tuple(PRESETS))
    return LearnerOptions(PRESETS[name])


def _load_sentence_encoder(location: Any, context: ExecutionContext) -> Any:
    if location is None:
        return None
    with require_extra("text", "text_encoder"):
        from bayesfloor._encoding.sentences import SentenceEncoder
    return SentenceEncoder.load(location, context)


def _select_reusable_options(
    options: Options, raw_table: RawTable, learners: LearnerOptions
) -> Options:
    """Omit values for each row and the cluster, and hold no object that the caller may change."""
    reusable = _select_options(options, _REUSABLE_OPTIONS)
    for name in "groups", "time":
        if name in options and (options[name] is None or is_name(options[name])):
            reusable[name] = options[name]
    for option, names in ("keep", raw_table.kept), ("drop", raw_table.dropped):
        if names:
            reusable[option] = sorted(names, key=str)
    if learners.estimators:
        reusable["learners"] = [*["default"] * learners.use_defaults, *learners.estimators]
    return cast(Options, reusable)


def _create_context(options: Options, engine: str = "auto") -> ExecutionContext:
    if unknown := [name for name in options if name not in Options.__optional_keys__]:
        known = ", ".join(Options.__annotations__)
        raise TypeError(f"{unknown[0]!r} is not an option; the shared options are {known}.")
    return ExecutionContext.from_options(
        engine=engine, **_select_options(options, _CONTEXT_OPTIONS)
    )


def _create_cache(
    data: Dataset, context: ExecutionContext, learners: LearnerOptions, options: Options
) -> ModelCache:
    data = apply_priors(data, options.get("priors"))
    if (space := options.get("space")) is not None:
        checks.check_choice("space", space, SPACES)
    detect = checks.is_auto(options.get("groups", "auto"))
    return ModelCache(data, context, space, detect=detect, learners=learners)


def _get_encoder_options(options: Options) -> dict[str, Any]:
    selected = _select_options(options, _ENCODER_OPTIONS)
    if checks.is_auto(selected.get("groups")):
        del selected["groups"]
    return {name: value for name, value in selected.items() if value is not None}


def _select_options(options: Options, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name in names}
