"""The exception for an invalid value in a column."""

from dataclasses import dataclass


@dataclass(eq=False)
class InvalidValueError(ValueError):
    """An invalid value, in separate fields so that a file reader can substitute its row number."""

    subject: str
    problem: str
    row: int
    rule: str
    fix: str
    sample: str | None = None

    def __str__(self) -> str:
        sample = f" of {self.sample}" if self.sample else ""
        return self.format_message(f"row {self.row}{sample} (counting from 0)", self.fix)

    def format_message(self, location: str, fix: str) -> str:
        """Return the message with the given `location` and `fix`."""
        return f"{self.subject} has {self.problem} in {location}, but {self.rule}; {fix}."
