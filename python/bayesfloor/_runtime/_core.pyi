from collections.abc import Sequence
from typing import Any, Final, Self, final

import numpy as np
from numpy.typing import NDArray

from bayesfloor._runtime.request import RuntimeSettings, SearchRequest, TreeOptions

__all__ = [
    "VERSION",
    "BoostingProblem",
    "EnsembleFit",
    "Index",
    "NeighbourMoments",
    "apply_transforms",
    "assign_bins",
    "compute_moments",
    "count_available_cores",
    "cross_edge_counts",
    "ensemble_weights",
    "find_nearest_rows",
    "find_representative_rows",
    "fit_ensemble",
    "fit_transforms",
    "half_squared_differences",
    "list_simd_levels",
    "plan_engine",
    "predict_trees",
    "spanning_tree_cross_edges",
    "test_crosses",
]

type _Floats = NDArray[np.float64]
type _NeighbourLists = tuple[NDArray[np.int32], _Floats]
type _Knots = list[list[float]]

VERSION: Final[str]

@final
class BoostingProblem:
    def __new__(
        cls,
        bins: NDArray[np.uint8],
        is_categorical: Sequence[bool],
        targets: NDArray[np.float32],
        class_count: int,
        settings: RuntimeSettings,
    ) -> Self: ...
    def fit_trees(
        self,
        scores: NDArray[np.float32],
        options: TreeOptions,
        round_count: int,
        seed: int,
        settings: RuntimeSettings,
    ) -> tuple[NDArray[np.uint8], NDArray[np.float32]]: ...

@final
class Index:
    def __new__(
        cls, values: NDArray[Any], engine: str | None, settings: RuntimeSettings
    ) -> Self: ...
    def copy_values(self) -> NDArray[Any]: ...
    def find_nearest(
        self, queries: NDArray[Any], k: int, settings: RuntimeSettings
    ) -> _NeighbourLists: ...

@final
class NeighbourMoments:
    def __new__(cls, limbs: Sequence[int]) -> Self: ...
    def __add__(self, other: Self, /) -> Self: ...
    def __radd__(self, other: Self, /) -> Self: ...

@final
class EnsembleFit:
    query_row_count: Final[float]
    squared_row_counts: Final[float]
    null_loss: Final[float]
    loss: Final[float]
    cross_edge_rates: Final[_Floats]
    ball_losses: Final[list[float]]
    vote_errors: Final[list[float]]
    label_noise_term: Final[float]
    weight_fitting_term: Final[float]
    binned_loss: Final[float]
    binned_variance: Final[float]

def count_available_cores() -> int: ...
def list_simd_levels() -> list[str]: ...
def cross_edge_counts(request: SearchRequest, ranks: NDArray[np.uintp]) -> _Floats: ...
def half_squared_differences(
    request: SearchRequest, target: _Floats, ranks: NDArray[np.uintp]
) -> _Floats: ...
def compute_moments(
    request: SearchRequest,
    max_rank: int,
    target: _Floats | None,
    exclusion_correction: _Floats | None,
    keep_residuals: bool,
) -> tuple[NeighbourMoments, _Floats]: ...
def fit_ensemble(moments: NeighbourMoments, design_effect: float) -> EnsembleFit: ...
def spanning_tree_cross_edges(request: SearchRequest) -> float: ...
def find_nearest_rows(request: SearchRequest, k: int) -> _NeighbourLists: ...
def find_representative_rows(
    values: NDArray[Any], settings: RuntimeSettings
) -> NDArray[np.int32]: ...
def plan_engine(request: SearchRequest, max_rank: int) -> str | None: ...
def fit_transforms(
    values: NDArray[Any], passthrough: NDArray[np.bool_], settings: RuntimeSettings
) -> list[_Knots]: ...
def apply_transforms(
    values: NDArray[Any], knots_by_column: list[_Knots], settings: RuntimeSettings
) -> _Floats: ...
def assign_bins(
    values: NDArray[Any], edges: _Floats, settings: RuntimeSettings
) -> NDArray[np.uint8]: ...
def predict_trees(
    bins: NDArray[np.uint8],
    splits: NDArray[np.uint8],
    values: NDArray[np.float32],
    settings: RuntimeSettings,
) -> NDArray[np.float32]: ...
def test_crosses(
    codes: NDArray[np.uint32],
    crosses: Sequence[Sequence[int]],
    residuals: NDArray[np.float32],
    weights: NDArray[np.float32],
    settings: RuntimeSettings,
) -> _Floats: ...
def ensemble_weights(t: _Floats, exponents: _Floats, settings: RuntimeSettings) -> _Floats: ...
