"""Two applicants' figures side by side, with what the rules make of both."""

from dataclasses import dataclass
from typing import NamedTuple

from underwriting.cases.dossier import Dossier, ShownFigure
from underwriting.lending.figures import CO, FIGURES
from underwriting.lending.money import dollars


class Row(NamedTuple):
    name: str
    label: str
    each: tuple[ShownFigure | None, ShownFigure | None]
    weighed: str  # empty until the rules have been checked


@dataclass
class JointView:
    dossier: Dossier

    @property
    def rows(self) -> list[Row]:
        shown, check = self.dossier.figures, self.dossier.check
        names = dict.fromkeys(name.removeprefix(CO) for name in shown)
        return [
            Row(
                name,
                FIGURES[name].label,
                (shown.get(name), shown.get(CO + name)),
                FIGURES[name].show(getattr(check.facts, name)) if check else "",
            )
            for name in names
            if CO + name in FIGURES
        ]

    @property
    def debt_working(self) -> str:
        """Why their debts together are not the sum of the two."""
        if not (check := self.dossier.check):
            return ""
        shared, housing = check.facts.shared_monthly_debt, check.facts.housing_added
        parts = (
            shared and f"{dollars(shared)} that both owe is counted once",
            housing and f"{dollars(housing)} of housing is added",
        )
        return "; ".join(str(part) for part in parts if part)

    @property
    def of_both(self) -> list[ShownFigure]:
        """Those that belong to the application, and not to either applicant."""
        listed = ("shared_monthly_debt", *(CO + row.name for row in self.rows))
        return [
            figure
            for name, figure in self.dossier.figures.items()
            if name not in listed and CO + name not in FIGURES
        ]
