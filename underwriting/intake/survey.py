"""What a file as a whole settles about its notation: one `14/03/2026` explains `03/04/2026`."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial

from underwriting.intake import values
from underwriting.intake.columns import COLUMNS, DTI_DOUBT_BELOW
from underwriting.intake.values import DateOrder, DecimalMark, Notation


class Survey:
    def __init__(self, *, semicolons: bool) -> None:
        # Spreadsheets separate with semicolons where the comma is the decimal mark.
        self._money_mark = partial(values.decimal_mark_shown_by_money, comma_likely=semicolons)
        self._marks: set[DecimalMark | None] = set()
        self._orders: set[DateOrder | None] = set()
        self._small_dtis = 0
        self._large_dtis = 0

    def observe(self, name: str, texts: Sequence[str]) -> None:
        column = COLUMNS[name]
        texts = [text for text in texts if len(text) <= column.max_length]
        if column.is_number:
            shown = self._money_mark if column.is_money else values.decimal_mark_shown
            self._marks.update(map(shown, set(texts)))
        if name == "received_on":
            self._orders.update(values.date_order_shown(text.strip()) for text in set(texts))
        if name == "current_dti":
            self._observe_dtis(texts)

    def notation(self, *stated: Notation) -> Notation:
        """What the file shows, overruled by each of `stated` in turn."""
        marks, orders = self._marks - {None}, self._orders - {None}
        notation = Notation(
            # In a file with both marks, the values with a decimal comma are the ones reported.
            decimal_mark="point" if len(marks) > 1 else next(iter(marks), None),
            date_order=orders.pop() if len(orders) == 1 else None,
            # A column of fractions can hold the odd 2.5, so it takes most values to settle this.
            # Nothing settles a rate: 0.115 among percentages is more likely a slip than an offer.
            dti_as="percent" if self._large_dtis > self._small_dtis else None,
        )
        for given in stated:
            notation = replace(notation, **{k: v for k, v in asdict(given).items() if v})
        return notation

    def _observe_dtis(self, texts: Sequence[str]) -> None:
        for text in texts:
            with suppress(ValueError):  # Blank, or it has a % sign and so says nothing of others.
                dti = float(text.replace(",", "."))
                self._small_dtis += 0 < dti < DTI_DOUBT_BELOW
                self._large_dtis += dti >= DTI_DOUBT_BELOW
