"""A case's purpose as it was given, which is not always what `agent_ops` holds.

With no policy to hold it to, a purpose is free text that may name the applicant. Unless its words
are ordinary, the case holds `UNLISTED`, and the text is the note of the case's first event.
"""

from typing import Any

from django.db.models import Transform

from underwriting.models.case import UNLISTED, Case
from underwriting.models.notes import Note


class AsGiven(Transform):
    """`Case.purpose_given` in a query, written `purpose__given`."""

    lookup_name = "given"

    def as_sql(self, compiler: Any, connection: Any, *args: Any, **kwargs: Any) -> Any:
        column: Any = self.lhs
        case = compiler.quote_name_unless_alias(column.alias)
        noted = f"SELECT text FROM {Note._meta.db_table} WHERE case_id = {case}.id AND position = 1"
        return f"CASE {case}.purpose WHEN '{UNLISTED}' THEN ({noted}) ELSE {case}.purpose END", ()


Case._meta.get_field("purpose").register_lookup(AsGiven)
