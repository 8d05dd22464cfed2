"""Finding cases from what someone typed into a search box."""

import re
from functools import reduce
from operator import or_
from typing import Any

from django.contrib.postgres.fields.array import ArrayContains  # type: ignore[attr-defined]
from django.db import connection
from django.db.models import Exists, OuterRef, Q
from django.db.models.functions import Lower
from django.db.models.lookups import Exact, StartsWith

from underwriting.models import Applicant, Case
from underwriting.models.search import ReferenceNumbers, name_query

# A search with up to this many matches is fastest if we fetch them all and sort them. With more, it
# is faster to read the list in order until a page is full. Postgres cannot estimate how many names
# start with some letters, so we count first.
FEW_MATCHES = 2000


def with_reference(text: str) -> list[str]:
    """The ids of the cases that have this whole reference, in capitals or not."""
    cases = Case.objects.filter(Exact(Lower("reference"), text.lower()))
    return list(cases.values_list("pk", flat=True))


def matching(text: str) -> Q:
    """By a reference's start or number, the starts of a name's words, or a whole applicant id."""
    by_reference = Q(StartsWith(Lower("reference"), text.lower()))
    if re.fullmatch(r"[0-9 ._#-]+", text) and (numbers := re.findall("[1-9][0-9]*", text)):
        by_reference |= Q(ArrayContains(ReferenceNumbers("reference"), numbers))
    named = Applicant.objects.filter(name_words=name_query(text))
    with_id = Applicant.objects.filter(lender_id=text).exclude(lender_id="")
    # EXISTS, because a join would list a case twice if both of its applicants matched.
    searches = (
        (by_reference, Case.objects.filter(by_reference).values("pk")),
        (Q(Exists(named.filter(case=OuterRef("pk")))), named.values("case_id")),
        (Q(Exists(with_id.filter(case=OuterRef("pk")))), with_id.values("case_id")),
    )
    ids: list[str] = []
    broad = []
    for condition, matches in searches:
        found = _first_ids(*matches.query.sql_with_params())
        if len(found) > FEW_MATCHES:
            broad.append(condition)
        else:
            ids += found
    return reduce(or_, broad, Q(pk__in=ids))


def _first_ids(sql: str, parameters: tuple[Any, ...]) -> list[str]:
    # MATERIALIZED hides the limit from the planner. If it saw the limit, it would scan the table in
    # the hope of finding enough matches early.
    with connection.cursor() as cursor:
        cursor.execute(
            f"WITH found AS MATERIALIZED ({sql}) SELECT * FROM found LIMIT {FEW_MATCHES + 1}",
            parameters,
        )
        return [case_id for (case_id,) in cursor.fetchall()]
