"""The names that `metric` accepts."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Literal

from bayesfloor._metrics import registry

METRICS: Mapping[str, Literal["classes", "numeric"]] = MappingProxyType(
    {
        name: "numeric" if registry.is_regression_metric(name) else "classes"
        for name in registry.METRICS
    }
)
"""Each metric's name, and the kind of target that it scores: a value of the `target` option."""
