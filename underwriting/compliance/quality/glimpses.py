"""Who was shown a decided case in a list, while it could still come to them for review."""

from collections.abc import Collection
from datetime import timedelta

from django.utils import timezone

from underwriting.models import QualityGlimpse
from underwriting.plumbing.prepared import execute

# A decision with a lot has not been drawn yet, but may be. An hour's grace spares a write each time
# a list refreshes.
_NEWLY_SEEN = """
SELECT id FROM unnest(%s::text[]) AS shown (id)
WHERE ((SELECT true FROM quality_reviews WHERE case_id = shown.id AND stage = 'waiting' LIMIT 1)
    OR (SELECT true FROM agent_review_decisions made
        WHERE case_id = shown.id AND (SELECT true FROM quality_lots WHERE decision_id = made.id)
        LIMIT 1))
    AND (SELECT true FROM quality_glimpses WHERE case_id = shown.id AND actor = %s AND at > %s)
        IS NULL
ORDER BY id
"""


def note_glimpses(username: str, case_ids: Collection[str]) -> None:
    """Call it before the list is sent."""
    if not case_ids:
        return
    now = timezone.now()
    if seen := execute(_NEWLY_SEEN, list(case_ids), username, now - timedelta(hours=1)):
        QualityGlimpse.objects.bulk_create(
            [QualityGlimpse(case_id=case_id, actor=username, at=now) for (case_id,) in seen],
            update_conflicts=True,
            unique_fields=("case", "actor"),
            update_fields=("at",),
        )
