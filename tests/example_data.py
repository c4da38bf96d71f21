"""The variables that the documented examples use without defining them."""

from types import SimpleNamespace

import numpy as np
import pandas as pd

_ROW_COUNT = 600
_rng = np.random.default_rng(0)
_signal = _rng.normal(size=_ROW_COUNT)
_is_positive = _signal + _rng.normal(size=_ROW_COUNT) > 0.5

table = frame = pd.DataFrame(
    {
        "calls": _signal,
        "complaints": _rng.poisson(2, _ROW_COUNT),
        "region": _rng.choice(["north", "south"], _ROW_COUNT),
        "review": _rng.choice(["good", "bad"], _ROW_COUNT),
        "stars": _rng.integers(1, 6, _ROW_COUNT),
        "timestamp": _rng.permutation(_ROW_COUNT) * 60.0,
        **{name: _rng.integers(60, size=_ROW_COUNT) for name in ("customer", "patient")},
        **{name: _rng.random(_ROW_COUNT) < 0.5 for name in ("diagnosis", "failed", "label")},
        "churn": np.where(_is_positive, "yes", "no"),
    }
)
held_out_predictions = 1 / (1 + np.exp(0.8 - 1.6 * _signal))
training_rows, this_week = table[:400], table[400:].assign(calls=_signal[400:] + 1)
x, y = _rng.normal(size=(2, 200, 3))
model = SimpleNamespace(encode=lambda texts: _rng.normal(size=(len(texts), 16)))
