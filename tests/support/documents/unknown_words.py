"""A payroll whose words the reader does not know, for measuring what a model adds."""

from tests.support.documents import held_out

WORDINGS = held_out.WORDINGS | {
    "gross": ["Remuneration", "Total Emoluments", "Earned Before Tax"],
    "net": ["Remitted", "Payable To You", "Proceeds"],
    "paid": ["Settled On", "Released"],
}
