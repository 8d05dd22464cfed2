"""What staff typed, for readers who may see the applicant. `agent_ops` has it masked at most."""

from django.db.models import OuterRef, QuerySet, Subquery, TextField
from django.db.models.functions import Coalesce

from underwriting.models import Event, Note, TypedCommand


def with_typed_reason(events: QuerySet[Event]) -> QuerySet[Event]:
    """Gives each a `typed_reason`: its note, the rationale that it quotes, or else its reason."""
    notes = Note.objects.filter(case=OuterRef("case"), position=OuterRef("number"))
    quoted = TypedCommand.objects.filter(
        command__case=OuterRef("case"),
        command__actor=OuterRef("actor"),
        command__rationale=OuterRef("reason"),
        command__submitted_at__lte=OuterRef("at"),
    ).order_by("-command__submitted_at")
    texts = Subquery(notes.values("text")[:1]), Subquery(quoted.values("rationale")[:1])
    return events.annotate(typed_reason=Coalesce(*texts, "reason", output_field=TextField()))
