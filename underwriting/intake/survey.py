"""Working out from a whole file how it writes numbers and dates.

One value is enough to show the American notation. Any other needs two values that show it and none
against, because a slip often looks like it: `21/11/2026` for `12/11/2026`.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from typing import TypeVar

from underwriting.intake import values
from underwriting.intake.columns import DTI_COLUMNS, DTI_DOUBT_BELOW, Column
from underwriting.intake.values import DateOrder, DecimalMark, Notation
from underwriting.lending.kinds import Kind

Choice = TypeVar("Choice", DecimalMark, DateOrder)


class Survey:
    def __init__(self, *, semicolons: bool) -> None:
        self._money_mark = partial(values.decimal_mark_shown_by_money, comma_likely=semicolons)
        self._showing: dict[str, set[str]] = defaultdict(set)  # Up to two values for each notation.
        if semicolons:  # Spreadsheets separate with them where the comma is the decimal mark.
            self._showing["comma"].add(";")
        self._small_dtis = 0
        self._large_dtis = 0

    def observe(self, column: Column, texts: Sequence[str]) -> None:
        texts = [text for text in texts if len(text) <= column.max_length]
        if column.is_number:
            self._note(texts, self._money_mark if column.is_money else values.decimal_mark_shown)
        if column.figure.kind is Kind.DATE:
            self._note(texts, values.date_order_shown)
        if column.name in DTI_COLUMNS:
            self._observe_dtis(texts)

    def notation(self, *stated: Notation) -> Notation:
        """What the file shows, overruled by each of `stated` in turn."""
        notation = Notation(
            decimal_mark=self._settled(american="point", other="comma"),
            date_order=self._settled(american="mdy", other="dmy"),
            # A column of fractions can hold the odd 2.5, so it takes most values to settle this.
            # Nothing settles a rate: 0.115 among percentages is more likely a slip than an offer.
            dti_as="percent" if self._large_dtis > self._small_dtis else None,
        )
        if self._showing["dmy"] and not self._showing["mdy"] and not self._showing["either"]:
            notation = replace(notation, date_order="dmy")  # No other date depends on it.
        for given in stated:
            notation = replace(notation, **{k: v for k, v in asdict(given).items() if v})
        return notation

    def _note(self, texts: Sequence[str], shown_by: Callable[[str], str | None]) -> None:
        for text in set(texts):
            if (shown := shown_by(text)) and len(self._showing[shown]) < 2:
                self._showing[shown].add(text.strip())

    def _settled(self, *, american: Choice, other: Choice) -> Choice | None:
        usual, unusual = len(self._showing[american]), len(self._showing[other])
        if usual > unusual:
            return american
        return other if unusual > 1 and not usual else None

    def _observe_dtis(self, texts: Sequence[str]) -> None:
        for text in texts:
            with suppress(ValueError):  # Blank, or it has a % sign and so says nothing of others.
                dti = float(text.replace(",", "."))
                self._small_dtis += 0 < dti < DTI_DOUBT_BELOW
                self._large_dtis += dti >= DTI_DOUBT_BELOW
