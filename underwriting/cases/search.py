"""Finding cases from what someone typed into a search box."""

import re
from functools import reduce
from operator import or_
from typing import Any

from django.contrib.postgres.fields.array import ArrayContains  # type: ignore[attr-defined]
from django.db import connection, models
from django.db.models import (
    BooleanField,
    Count,
    Exists,
    Func,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
    Value,
    When,
)
from django.db.models.functions import Lower
from django.db.models.lookups import Exact, IsNull, StartsWith

from underwriting.models import Applicant, Case
from underwriting.models.search import ReferenceNumbers, name_query

# A search with up to this many matches is fastest if we fetch them all and sort them. With more, it
# is faster to read the list in order until a page is full. Postgres cannot estimate how many names
# start with some letters, so we count first.
FEW_MATCHES = 8000
# The index of names gathers every match before it gives the first, which is slow for a very common
# name. A sample of the applicants shows such a name sooner.
SAMPLE, COMMON_IN_SAMPLE, VERY_COMMON_IN_SAMPLE = 2000, 25, 100
# A common name usually fills a page from this many of the cases that closed last.
CLOSED_LATELY = 4000


def with_reference(text: str) -> list[str]:
    """The ids of the cases that have this whole reference, in capitals or not."""
    cases = Case.objects.filter(Exact(Lower("reference"), text.lower()))
    return list(cases.values_list("pk", flat=True))


def matching(text: str) -> Q:
    """By a reference's start or number, the starts of a name's words, or a whole applicant id."""
    by_reference = Q(StartsWith(Lower("reference"), text.lower()))
    if re.fullmatch(r"[0-9 ._#-]+", text) and (numbers := re.findall("[1-9][0-9]*", text)):
        by_reference |= Q(ArrayContains(ReferenceNumbers("reference"), numbers))
    by_name = Q(name_words=name_query(text))
    named = Applicant.objects.filter(by_name)
    in_sample = Applicant.objects.all()[:SAMPLE].aggregate(n=Count("position", filter=by_name))["n"]
    theirs = named.filter(case=OuterRef("pk"))
    with_id = Applicant.objects.filter(lender_id=text).exclude(lender_id="")
    # EXISTS, because a join would list a case twice if both of its applicants matched.
    searches = (
        (by_reference, _few_ids(Case.objects.filter(by_reference).values("pk"))),
        (
            Q(_looked_up(theirs)) if in_sample >= VERY_COMMON_IN_SAMPLE else _has_any(theirs),
            _few_ids(named.values("case_id")) if in_sample < COMMON_IN_SAMPLE else None,
        ),
        (Q(Exists(with_id.filter(case=OuterRef("pk")))), _few_ids(with_id.values("case_id"))),
    )
    ids = [case_id for _, found in searches for case_id in found or ()]
    broad = [condition for condition, found in searches if found is None]
    return reduce(or_, broad, _among(ids))


def _has_any(theirs: QuerySet[Applicant]) -> Q:
    """As `Exists`, for a list that is read in order until a page is full.

    Left to itself, Postgres may fetch the case of every match, or look up the applicants of every
    case. This has it look up only those of the cases that closed lately. For the other cases it
    gathers the matches once, and only if it gets that far.
    """
    closings = Case.objects.filter(closed_at__isnull=False).order_by("-closed_at")
    lately = Subquery(closings.values("closed_at")[CLOSED_LATELY : CLOSED_LATELY + 1])
    recent = When(closed_at__gt=lately, then=_looked_up(theirs))
    return Q(models.Case(recent, default=Exists(theirs)))


def _looked_up(theirs: QuerySet[Applicant]) -> IsNull:
    """As `Exists`, but Postgres can answer it only case by case."""
    return IsNull(Subquery(theirs.values("position")[:1]), False)


def _among(ids: list[str]) -> Q:
    """As `pk__in`, but with the ids in one value. Django takes too long over thousands of them."""
    if not ids:
        return Q(pk__in=[])  # which Django leaves out of an OR
    array = Value("{" + ",".join(ids) + "}")
    sql = {"template": "%(expressions)s::text[])", "arg_joiner": " = ANY ("}
    return Q(Func("pk", array, output_field=BooleanField(), **sql))


def _few_ids(matches: QuerySet[Any, Any]) -> list[str] | None:
    """None if there are more than a few."""
    sql, parameters = matches.query.sql_with_params()
    # MATERIALIZED hides the limit from the planner. If it saw the limit, it would scan the table in
    # the hope of finding enough matches early.
    with connection.cursor() as cursor:
        cursor.execute(
            f"WITH found AS MATERIALIZED ({sql}) SELECT * FROM found LIMIT {FEW_MATCHES + 1}",
            parameters,
        )
        found = [case_id for (case_id,) in cursor.fetchall()]
    return found if len(found) <= FEW_MATCHES else None
