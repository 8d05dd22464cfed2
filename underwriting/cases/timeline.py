"""Everything that has happened to a case, newest first, a stretch at a time."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from underwriting.cases.actions.income import CONFIRM_INCOME, Entries
from underwriting.cases.commands.checks import what_was_done
from underwriting.lending.codes import in_words
from underwriting.lending.figures import FIGURES
from underwriting.lending.findings import PolicyCheck
from underwriting.lending.kinds import Kind
from underwriting.lending.money import dollars
from underwriting.lending.offers import Offer
from underwriting.lending.worksheet import document_in, yearly_income
from underwriting.models import (
    SYSTEM,
    Case,
    Command,
    Event,
    EventKind,
    Message,
    Note,
    Review,
    Speaker,
    Tool,
    ToolCall,
)
from underwriting.models.events import QUALITY_CONTROL
from underwriting.plumbing.prepared import M, all_rows

STRETCH = 30

# A decision is shown as its command. Who only looked is for the audit trail. Quality control
# has its own pages, which not everyone may read.
LEFT_OUT = (
    *(EventKind.VIEWED, EventKind.REPORT_VIEWED, EventKind.DECIDED, EventKind.TEXT_KEPT),
    *QUALITY_CONTROL,
)

SPEAKERS = {
    Speaker.SYSTEM: "Instructions to the agent",
    Speaker.USER: "Message to the agent",
    Speaker.ASSISTANT: "Message from the agent",
    Speaker.TOOL: "Tool reply",
}


@dataclass
class Entry:
    event: Event
    title: str
    text: str = ""
    tone: str = ""
    details: list[tuple[str, str]] = field(default_factory=list)  # shown when asked for

    @property
    def actor(self) -> str:
        return "" if self.event.actor == SYSTEM else self.event.actor


@dataclass(frozen=True)
class Timeline:
    entries: list[Entry]
    continues_before: int | None = None


def latest(case: Case, before: int | None = None) -> Timeline:
    events = _events(case, 0, before or case.event_count + 1, STRETCH + 1)
    more = len(events) > STRETCH
    return Timeline(_entries(case, events[:STRETCH]), events[STRETCH - 1].number if more else None)


def since(case: Case, number: int) -> Timeline:
    return Timeline(_entries(case, _events(case, number, case.event_count + 1, None)))


def _events(case: Case, after: int, before: int, limit: int | None) -> list[Event]:
    wanted = "WHERE case_id = %s AND number > %s AND number < %s AND kind <> ALL (%s)"
    left_out = list(map(str, LEFT_OUT))
    last = min(before, case.event_count + 1)
    return all_rows(
        Event, f"{wanted} ORDER BY number DESC LIMIT %s", case.id, after, last, left_out, limit
    )


def _entries(case: Case, events: list[Event]) -> list[Entry]:
    def rows(model: type[M], column: str, values: list[Any]) -> list[M]:
        wanted = f"WHERE case_id = %s AND {column} = ANY (%s)"
        return all_rows(model, wanted, case.id, values) if values else []

    def numbers(kind: EventKind) -> list[int]:
        return [event.number for event in events if event.kind == kind]

    recorded: dict[int, ToolCall | Message | Note] = {}
    recorded |= {
        it.position: it for it in rows(ToolCall, "position", numbers(EventKind.TOOL_CALLED))
    }
    recorded |= {it.position: it for it in rows(Message, "position", numbers(EventKind.MESSAGE))}
    recorded |= {it.position: it for it in rows(Note, "position", [e.number for e in events])}
    command_ids = [event.data["command"] for event in events if "command" in event.data]
    commands = Command.objects.select_related("typed").in_bulk(command_ids)
    rounds = [event.data["round"] for event in events if event.kind == EventKind.REVIEW_OPENED]
    reviews = {review.round: review for review in rows(Review, "round", rounds)}

    def entry(event: Event) -> Entry:
        match recorded.get(event.number), event.kind:
            case ToolCall() as call, _:
                return _tool_call(event, call)
            case Message() as message, _:
                return _message(event, message)
            case Note() as note, EventKind.HOLD_CHANGED:
                return Entry(
                    event,
                    f"Legal hold {'lifted' if 'lifted' in event.data else 'placed'}",
                    note.text,
                )
            case Note() as note, EventKind.NOTED:
                return Entry(event, "Note", note.text, "info")
            case Note() as note, EventKind.DOCUMENT_WITHDRAWN:
                return Entry(event, f"Document {event.data['document']} withdrawn", note.text)
            case Note() as note, _:
                return Entry(event, event.get_kind_display(), note.text)
            case _, EventKind.COMMAND_ACCEPTED | EventKind.COMMAND_REJECTED if (
                "command" in event.data
            ):
                return _command(event, commands[event.data["command"]])
            case _, EventKind.REVIEW_OPENED:
                return _review(event, reviews[event.data["round"]])
        return _plain(event)

    return [entry(event) for event in events]


def _plain(event: Event) -> Entry:
    # A person's reason for these is their command's rationale, which is already shown.
    repeats = event.kind in (EventKind.ROUND_STARTED, EventKind.CLOSED) and event.actor != SYSTEM
    title = EventKind(event.kind).label
    if event.kind == EventKind.ROUND_STARTED:
        title = f"Round {event.data['round']} started"
    elif event.kind == EventKind.CLOSED:
        title = f"Case closed: {event.data['outcome'] or event.data['status']}"
    alarming = event.kind in (
        EventKind.BLOCKED,
        EventKind.ESCALATED,
        EventKind.CONFLICT,
        EventKind.COMMAND_REJECTED,
    )
    return Entry(event, title, "" if repeats else event.reason, "warn" if alarming else "")


def _message(event: Event, message: Message) -> Entry:
    said = [(message.author or "Text", message.content)] if message.content else []
    for call in message.data.get("tool_calls", ()):
        said.append(("Called", f"{call['name']} {call['arguments']}"))
    return Entry(event, SPEAKERS[Speaker(message.role)], details=said)


def _tool_call(event: Event, call: ToolCall) -> Entry:
    label = Tool(call.tool).label
    if not call.available:
        return Entry(event, f"{label}: unavailable", call.result.get("cause", ""), "warn")
    if "findings" in call.result:
        check = PolicyCheck.model_validate(call.result)
        found = [(f.label, f"{f.actual} ({f.result})") for f in check.findings]
        return Entry(event, label, details=[("Terms", str(check.terms)), *found])
    if call.tool == Tool.NEAREST_OFFER:
        return Entry(event, label, str(Offer.model_validate(call.result)))
    return Entry(event, label, details=_listed(call.result))


def _command(event: Event, command: Command) -> Entry:
    typed = command.typed
    is_worksheet = (
        command.action == CONFIRM_INCOME.name and event.kind == EventKind.COMMAND_ACCEPTED
    )
    details = _worksheet(command) if is_worksheet else _listed(typed.arguments)
    if event.kind == EventKind.COMMAND_REJECTED:
        text = f"{typed.rationale}\nWhy it was rejected: {command.reason}"
        return Entry(event, f"Rejected: {in_words(command.action).lower()}", text, "bad", details)
    return Entry(event, what_was_done(command).capitalize(), typed.rationale, "info", details)


def _worksheet(command: Command) -> list[tuple[str, str]]:
    sent = Entries.model_validate(command.arguments)
    return [
        *((f"Document {entry.document}", entry.in_words) for entry in sent.entries),
        *(("Left out", f"A stub or W-2 in document {document_in(key)}") for key in sent.left_out),
        ("Yearly income", dollars(yearly_income(sent.entries))),
    ]


def _review(event: Event, review: Review) -> Entry:
    title = f"Round {review.round} ready for review: {review.recommendation} recommended"
    details = [("Changed", change) for change in review.changes]
    return Entry(event, title, details=[*details, ("Memo", review.memo or review.memo_note)])


def _listed(values: dict[str, Any]) -> list[tuple[str, str]]:
    """Stored JSON as labelled lines."""
    lines = []
    for name, value in values.items():
        if name in ("proposal_id", "account", "unreviewed") or (name, value) == ("close", False):
            continue
        if name == "payoffs" and not value:
            lines.append(("Payoffs", "None"))
        parts = value if isinstance(value, list) else [value]
        if parts and isinstance(parts[0], dict):
            lines += [line for part in parts for line in _listed(part)]
        elif parts:
            lines.append(
                (
                    FIGURES[name].label if name in FIGURES else in_words(name),
                    "\n".join(_shown(name, part) for part in parts),
                )
            )
    return lines


def _shown(name: str, value: Any) -> str:
    if name == "dti":
        return f"{Decimal(value):.6%}"  # the working; rounded further, it could read as its limit
    if name in FIGURES and FIGURES[name].kind is not Kind.MONTHS:
        return FIGURES[name].show(value)
    if name in ("paid_off", "balance"):
        return dollars(Decimal(value))
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return in_words(value) if name in ("reasons", "refresh", "met", "waived") else str(value)
