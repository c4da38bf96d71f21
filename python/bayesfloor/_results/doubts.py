"""An alternative assumption about the data, under which a result would differ."""

from dataclasses import dataclass

from bayesfloor._dataset.columns import Name
from bayesfloor._dataset.dependence import DoubtCause
from bayesfloor._formatting.divergence import format_divergence
from bayesfloor._formatting.options import Style, format_option
from bayesfloor._formatting.values import format_percent
from bayesfloor._results.base import DoubtQuantity, Result

_CAUSE_TEMPLATES = {
    DoubtCause.IDENTIFIER: "Column {column!r} appears to identify {units:,} subjects, so the "
    "estimate is for unseen subjects.",
    DoubtCause.ORDER: "Consecutive rows are correlated, as in a time series or a table sorted by "
    "subject, so the estimate is for unseen periods or subjects.",
    DoubtCause.COPIES: "There are more duplicate rows than expected by chance, so the estimate is "
    "for rows other than these {units:,} distinct ones.",
    DoubtCause.NEAR_COPIES: "Rows appear to be near-duplicates of {units:,} source rows, so the "
    "estimate is for unseen source rows.",
    DoubtCause.INTERPOLATED: "Some rows are interpolated between others of their class, as by "
    "SMOTE, so only the other {units:,} are counted.",
    DoubtCause.LEFT_OUT: "Column {column!r} looks like an identifier, so its values were left out.",
}


@dataclass(frozen=True, repr=False, eq=False)
class Doubt(Result):
    """An alternative assumption about the data that changes a result.

    The result's estimate uses the conservative assumption, and its interval also spans the
    alternative. ``str(doubt)`` describes both.

    Attributes
    ----------
    cause : DoubtCause
        "identifier", "order", "copies", "near_copies", "interpolated" or "left_out".
    column : str, int or None
        The column that appears to identify subjects, or that was left out.
    units : int
        The number of independent rows, subjects or periods under the conservative assumption.
    divergence : float
        The divergence under the alternative. For a numeric target, it is the best possible R².
    error : float or None
        The Bayes error under the alternative; None for a numeric target.
    """

    cause: DoubtCause
    column: Name | None
    units: int
    divergence: float
    error: float | None

    @property
    def option(self) -> str:
        """The option that resolves the doubt: "groups", "time" or "keep"."""
        return {DoubtCause.ORDER: "time", DoubtCause.LEFT_OUT: "keep"}.get(self.cause, "groups")

    def __str__(self) -> str:
        return self._describe("python", "error")

    def _describe(self, style: Style, quantity: DoubtQuantity) -> str:
        """State the cause, `quantity` under the alternative, and the options that resolve it."""
        cause = _CAUSE_TEMPLATES[self.cause].format(column=self.column, units=self.units)
        if self.error is None:
            alternative = f"the best R² would be {self.divergence:.3f}"
        elif quantity == "error":
            alternative = f"the Bayes error would be {format_percent(self.error)}"
        else:
            alternative = f"the divergence would be {format_divergence(self.divergence)}"
        option = format_option(self.option, ... if self.column is None else self.column, style)
        match self.cause:
            case DoubtCause.LEFT_OUT:
                return (
                    f"{cause} With it, {alternative}. Pass {option} if it is a feature, or else "
                    f"{format_option('drop', self.column, style)}."
                )
            case DoubtCause.IDENTIFIER:
                remedy = f"{option} to confirm"
            case DoubtCause.ORDER:
                groups = format_option("groups", ..., style)
                remedy = f"{option} or {groups} to declare which rows are dependent"
            case DoubtCause.INTERPOLATED:
                remedy = "the table as it was before oversampling"
            case _:
                remedy = f"{option} to identify each row's source"
        return (
            f"{cause} For independent rows, {alternative}. Pass {remedy}, or "
            f"{format_option('groups', None, style)} if the rows are independent."
        )
