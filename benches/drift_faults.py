"""Real tables, and faults to inject into a batch of their rows.

A fault modifies a batch in place and returns the name of the modified column. Most are small enough
that a good test has a power below 1.
"""

import numpy as np
import pandas as pd

FILES = {
    "Telco": ("Telco-Customer-Churn.csv", {"na_values": " ", "usecols": range(1, 21)}),
    "adult": ("adult.data", {"header": None, "skipinitialspace": True}),
    "housing": ("housing.csv", {}),
    "MAGIC": ("magic04.data", {}),
}


def read_table(directory, name):
    file, read_options = FILES[name]
    table = pd.read_csv(directory / file, **read_options).rename(columns=str)
    return table.astype(dict.fromkeys(find_continuous_columns(table), float))


def find_continuous_columns(table):
    return [name for name in table.select_dtypes("number") if table[name].nunique() > 20]


def choose_numeric_column(batch, rng):
    """Choose a continuous column whose mode has a frequency below 0.2."""
    candidates = [
        c
        for c in find_continuous_columns(batch)
        if batch[c].value_counts(normalize=True).iloc[0] < 0.2
    ]
    return str(rng.choice(candidates))


def choose_categorical_column(batch, rng):
    return str(rng.choice(batch.select_dtypes(exclude="number").columns))


def draw_row_mask(batch, fraction, rng):
    return rng.random(len(batch)) < fraction


def inject_new_category(batch, rng):
    batch.loc[draw_row_mask(batch, 0.02, rng), name := choose_categorical_column(batch, rng)] = (
        "something new"
    )
    return name


def inflate_category(batch, rng):
    name = choose_categorical_column(batch, rng)
    batch.loc[draw_row_mask(batch, 0.15, rng), name] = batch[name].value_counts().index[1]
    return name


def inject_missing_values(batch, rng):
    batch.loc[draw_row_mask(batch, 0.04, rng), name := choose_numeric_column(batch, rng)] = np.nan
    return name


def inject_sentinel(batch, rng):
    batch.loc[draw_row_mask(batch, 0.02, rng), name := choose_numeric_column(batch, rng)] = -999
    return name


def inject_unit_change(batch, rng):
    batch.loc[draw_row_mask(batch, 0.03, rng), name := choose_numeric_column(batch, rng)] *= 100
    return name


def inject_stuck_value(batch, rng):
    name = choose_numeric_column(batch, rng)
    batch.loc[draw_row_mask(batch, 0.08, rng), name] = rng.choice(batch[name].dropna())
    return name


def snap_to_observed(batch, name, values):
    """Set column `name` to the observed values nearest to `values`, to preserve its precision."""
    observed = np.sort(batch[name].dropna())
    nearest = observed[np.searchsorted((observed[1:] + observed[:-1]) / 2, values.fillna(0))]
    batch[name] = np.where(values.isna(), np.nan, nearest)


def shift_column(batch, rng):
    column = batch[name := choose_numeric_column(batch, rng)]
    snap_to_observed(batch, name, column + 0.15 * (column.quantile(0.75) - column.quantile(0.25)))
    return name


def shrink_spread(batch, rng):
    column = batch[name := choose_numeric_column(batch, rng)]
    snap_to_observed(batch, name, column.median() + 0.8 * (column - column.median()))
    return name


def break_correlation(batch, rng):
    """Shuffle a fifth of a strongly correlated column, as a bad join would."""
    correlations = batch[find_continuous_columns(batch)].corr("spearman").abs()
    strongest = correlations.where(~np.eye(len(correlations), dtype=bool)).max()
    name = str(rng.choice(strongest.index[strongest >= min(strongest.max(), 0.7)]))
    rows = draw_row_mask(batch, 0.2, rng)
    batch.loc[rows, name] = rng.permutation(batch.loc[rows, name])
    return name


FAULTS = {
    "a new category in 2% of rows": inject_new_category,
    "15% of rows moved to one category": inflate_category,
    "missing values in 4%": inject_missing_values,
    "-999 in 2%": inject_sentinel,
    "x 100 in 3%": inject_unit_change,
    "8% stuck at one value": inject_stuck_value,
    "a shift of 0.15 interquartile ranges": shift_column,
    "spread x 0.8": shrink_spread,
    "a column shuffled in 20% of rows": break_correlation,
}

# Batches on which a rejection is a false positive.
NULL_BATCHES = {
    "a subset of the reference": lambda x, y, rng: x.sample(len(y), random_state=rng),
    "a bootstrap of it": lambda x, y, rng: x.sample(len(y), replace=True, random_state=rng),
    "stored as float32": lambda x, y, rng: y.astype(
        dict.fromkeys(find_continuous_columns(y), "float32")
    ),
}
