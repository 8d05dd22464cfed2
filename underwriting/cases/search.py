"""Finding cases from what someone typed into a search box."""

from functools import reduce
from operator import or_
from typing import Any

from django.db import connection
from django.db.models import Exists, OuterRef, Q

from underwriting.models import Applicant, Case
from underwriting.models.search import name_query

# Up to this many matches are fetched and sorted. With more, a walk down the list's own index
# soon fills a page. Postgres cannot tell which holds for the start of a word, so we look first.
FEW_MATCHES = 2000


def matching(text: str) -> Q:
    """By the start of a reference, the starts of a name's words, or a whole applicant id."""
    spellings = {text, text.upper(), text.lower()}
    by_reference = reduce(or_, (Q(reference__startswith=spelling) for spelling in spellings))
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
    # Planned as if every match were wanted. Seeing the limit, Postgres would gamble on a scan.
    with connection.cursor() as cursor:
        cursor.execute(
            f"WITH found AS MATERIALIZED ({sql}) SELECT * FROM found LIMIT {FEW_MATCHES + 1}",
            parameters,
        )
        return [case_id for (case_id,) in cursor.fetchall()]
