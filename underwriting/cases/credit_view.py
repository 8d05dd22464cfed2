"""A credit report's lines, arranged for a person to read."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.utils.functional import cached_property

from underwriting.lending import credit_figures
from underwriting.lending.credit_figures import Payment
from underwriting.lending.credit_lines import Account, Borrower, FileState, Rating
from underwriting.lending.evidence import CreditReport
from underwriting.lending.figures import FIGURES
from underwriting.lending.kinds import Figure
from underwriting.models import Applicant, BureauReport


class Row(NamedTuple):
    line: Any
    whose: str  # empty with one applicant
    figures: list[str]  # the names of those that it counts towards
    payment: Payment | None = None
    duplicate_of: Account | None = None


@dataclass
class CreditView:
    kept: BureauReport
    applicants: list[Applicant]

    @cached_property
    def summary(self) -> CreditReport:
        return CreditReport.model_validate(self.kept.summary)

    @property
    def is_joint(self) -> bool:
        return len(self.kept.credit_lines.borrowers) > 1

    @property
    def borrowers(self) -> list[tuple[str, Borrower]]:
        return [(self._whose((b.position,)), b) for b in self.kept.credit_lines.borrowers]

    @cached_property
    def accounts(self) -> list[Row]:
        """What is owed comes first, then what went wrong, then the rest."""
        lines = self.kept.credit_lines
        twins = credit_figures.likely_duplicates(lines)
        rows = [
            self._row(account, account.owed_by)._replace(
                payment=credit_figures.monthly_payment(account), duplicate_of=twins.get(account.id)
            )
            for account in lines.accounts
        ]
        return sorted(rows, key=_prominence, reverse=True)

    @property
    def inquiries(self) -> list[Row]:
        newest = sorted(self.kept.credit_lines.inquiries, key=lambda i: str(i.made), reverse=True)
        return [self._row(inquiry, inquiry.about) for inquiry in newest]

    @property
    def public_records(self) -> list[Row]:
        return [self._row(record, record.about) for record in self.kept.credit_lines.public_records]

    @property
    def has_duplicates(self) -> bool:
        return any(row.duplicate_of for row in self.accounts)

    @property
    def has_remarks(self) -> bool:
        """Whether the report's page points anything out, whatever the rules make of it."""
        lines = self.kept.credit_lines
        files = (file for borrower in lines.borrowers for file in borrower.files)
        return bool(
            lines.public_records
            or any(borrower.alerts for borrower in lines.borrowers)
            or any(file.state is not FileState.RETURNED for file in files)
            or any(map(_is_remarked_on, lines.accounts))
            or self.has_duplicates
        )

    @cached_property
    def figures(self) -> list[tuple[Figure, str]]:
        """Each figure that has lines behind it, with its value."""
        named = (FIGURES[name] for name, lines in self._behind.items() if lines)
        return [(figure, figure.show(self.summary.value_of(figure))) for figure in named]

    @property
    def linked(self) -> set[str]:
        return {"credit_score", *(figure.name for figure, _ in self.figures)}

    @cached_property
    def _behind(self) -> dict[str, list[Any]]:
        return credit_figures.lines_behind(self.kept.credit_lines, self.summary.as_of.date())

    @cached_property
    def _counts_towards(self) -> dict[Any, list[str]]:
        found = defaultdict(list)
        for name, lines in self._behind.items():
            for line in set(lines):
                found[line].append(name)
        return found

    def _row(self, line: Any, positions: tuple[int, ...]) -> Row:
        return Row(line, self._whose(positions), self._counts_towards[line])

    def _whose(self, positions: tuple[int, ...]) -> str:
        if not self.is_joint:
            return ""
        return "Both" if len(positions) > 1 else self.applicants[positions[0] - 1].name


def _is_remarked_on(account: Account) -> bool:
    was_late = account.late_30 or account.late_60 or account.late_90 or account.last_delinquent
    return bool(
        was_late
        or account.past_due
        or account.disputed
        or account.rating not in (Rating.AS_AGREED, Rating.UNRATED)
        or credit_figures.monthly_payment(account).basis.needs_saying
    )


def _prominence(row: Row) -> tuple[Any, ...]:
    counts, went_wrong = "monthly_debt" in row.figures, "months_since_delinquency" in row.figures
    return counts, went_wrong, row.line.balance or 0, row.line.is_open
