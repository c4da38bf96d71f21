"""The component statistics of the two-sample test."""

from enum import StrEnum


class Evidence(StrEnum):
    """A component of the test. Its value is what `TwoSampleResult.evidence` reports."""

    NEAR = "near neighbours"
    WIDE = "neighbourhoods"
    HUBS = "hubs"
    LOCATION = "location"
    SPREAD = "spread"
    ONE_COLUMN = "one column"
    RELATIONS = "relations"
