"""What staff typed, for readers who may see the applicant. `agent_ops` has it masked at most."""

from django.db.models import OuterRef, QuerySet, Subquery, TextField
from django.db.models.functions import Coalesce

from underwriting.models import Event, Note, TypedCommand
from underwriting.record.casefile import CaseFile


def note_for_next_event(file: CaseFile, text: str) -> Note:
    """Pass it to `file.log`, to keep that event's words outside `agent_ops`."""
    case_id, position = file.case.id, file.case.event_count + 1
    return Note(id=f"{case_id}:note:{position}", case_id=case_id, position=position, text=text)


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
