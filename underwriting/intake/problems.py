"""What is wrong with a file. The command and the page each name an option in their own words."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Problem:
    cause: str
    option: str = ""  # The import option that would settle it, such as `date_order`.


@dataclass(frozen=True, slots=True)
class RowError:
    row: int
    column: str  # Empty when the fault is in the row as a whole.
    cause: str
    option: str = ""


class UnreadableFile(ValueError):
    """The file or its column map is refused as a whole."""

    def __init__(self, *problems: Problem | str) -> None:
        super().__init__(*problems)
        self.problems = [Problem(each) if isinstance(each, str) else each for each in problems]

    def __str__(self) -> str:
        return "\n".join(problem.cause for problem in self.problems)
