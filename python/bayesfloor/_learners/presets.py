"""How much time the learners may spend. This module loads no library.

The values were set on the tuning tables of benches/presets.py. Noisy tables there prefer small,
strongly regularised trees, and tables with a strong signal the opposite, so each is a learner.
"""

from dataclasses import dataclass, replace


@dataclass(frozen=True, slots=True, kw_only=True)
class Booster:
    """The hyperparameters of one sequence of boosted trees."""

    name: str
    leaf_count: float
    """Leaves in a tree, at the `reference_rows` of `parameters`."""
    leaf_count_exponent: float = 0.45
    """The power of the row count by which the leaves grow."""
    learning_rate: float
    min_leaf_rows: float
    """The minimum weight of a leaf, in rows at the null model's prediction."""
    penalty_rows: float
    """The L2 penalty on leaf values, in the same unit."""
    row_fraction: float = 1.0
    """The fraction of the rows that choose each tree's splits."""
    column_fraction: float = 1.0
    threshold_count: int = 256
    """Thresholds that a tree considers in each column, at a random offset. Few smooth the fit."""
    max_columns: int = 256
    """Columns. Of a wider table, it reads the most relevant."""
    uses_crosses: bool = False
    """Whether it also reads the random effects of categories and their crosses."""
    base_rounds: int = 20
    growth: float = 1.5
    """The factor on the rounds at each budget level."""
    level_count: int = 12
    converges: bool = True
    """Whether it runs until its own loss stops decreasing. It then also reports the scores of two
    levels earlier, so that stacking can interpolate the best number of rounds."""
    relative_cost: float = 0.04
    """As for `Learner`: at level 0 if it converges."""
    seed: int = 0

    def count_rounds(self, level: int) -> int:
        """Return the total number of rounds at a budget level."""
        return round(self.base_rounds * self.growth**level)


@dataclass(frozen=True, slots=True, kw_only=True)
class Preset:
    """The learners beyond the simple ones, and the budgets of all of them."""

    boosters: tuple[Booster, ...]
    deep_network_count: int = 0
    """Deep networks that are bagged."""
    transformed: tuple[str, ...] = ()
    """The learners that are also fitted to the logarithm of a skewed target."""
    fold_count: int = 5
    fold_count_thresholds: tuple[int, ...] = ()
    """Rows per class, above each of which independent rows get one fold fewer."""
    half_size_fit_count: int = 2
    """Refits on opposite halves of the rows, 1 or 2, that measure the prediction change."""
    validation_rows: int = 10_000
    """Rows that select the learners, for balanced classes or a numeric target."""
    cost_weight: float = 1.0
    """The factor on the gain that a learner or a budget level must bring for its cost."""
    max_boosting_values: int = 40_000_000
    """Rows times columns that a booster reads."""


FAST_BOOSTER = Booster(
    name="boosting",
    leaf_count=12,
    learning_rate=0.2,
    min_leaf_rows=5,
    penalty_rows=5,
    max_columns=100,
    base_rounds=20,
    growth=2,
    level_count=5,
    converges=False,
    relative_cost=0.5,
)
# Its residuals are those in which crosses are looked for.
BASELINE_BOOSTER = replace(
    FAST_BOOSTER,
    leaf_count=8,
    leaf_count_exponent=0,
    base_rounds=40,
    row_fraction=0.5,
    threshold_count=32,
)
_SMOOTH = Booster(
    name="smooth boosting",
    leaf_count=4,
    leaf_count_exponent=0.35,
    learning_rate=0.15,
    min_leaf_rows=30,
    penalty_rows=50,
    row_fraction=0.375,
    column_fraction=0.6,
    threshold_count=12,
    seed=1,
)
_CROSSED = Booster(
    name="crossed boosting",
    leaf_count=8,
    learning_rate=0.1,
    min_leaf_rows=10,
    penalty_rows=15,
    row_fraction=0.75,
    column_fraction=0.5,
    threshold_count=32,
    uses_crosses=True,
    seed=2,
)
_FINE = Booster(
    name="fine boosting",
    leaf_count=10,
    learning_rate=0.12,
    min_leaf_rows=3,
    penalty_rows=3,
    row_fraction=0.875,
    column_fraction=0.8,
    threshold_count=128,
    seed=3,
)
_DEEP = replace(
    _FINE,
    name="deep boosting",
    leaf_count=30,
    learning_rate=0.1,
    column_fraction=0.5,
    threshold_count=24,
    seed=4,
)
_STUMPS = replace(
    _SMOOTH,
    name="additive boosting",
    leaf_count=2,
    leaf_count_exponent=0,
    learning_rate=0.5,
    row_fraction=0.5,
    threshold_count=64,
    min_leaf_rows=10,
    seed=5,
)

PRESETS = {
    "fast": Preset(
        boosters=(FAST_BOOSTER,),
        fold_count_thresholds=(2000, 3000, 50_000),
        half_size_fit_count=1,
        validation_rows=2500,
        max_boosting_values=5_000_000,
    ),
    "standard": Preset(
        boosters=(_SMOOTH, _CROSSED, _FINE), transformed=(_FINE.name, "ridge", "kernel", "network")
    ),
    "thorough": Preset(
        boosters=tuple(
            replace(
                each,
                learning_rate=each.learning_rate / 2,
                base_rounds=2 * each.base_rounds,
                relative_cost=0.015,
            )
            for each in (_STUMPS, _SMOOTH, _CROSSED, _FINE, _DEEP)
        ),
        deep_network_count=2,
        transformed=(_FINE.name, _DEEP.name, "ridge", "kernel", "network", "deep network"),
        fold_count=10,
        cost_weight=0.3,
        max_boosting_values=200_000_000,
    ),
}
