"""Walking one audit chain from its first event to its seal, and saying where it is broken."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from django.db.models import Model

from underwriting.models import (
    Applicant,
    Case,
    Event,
    Installation,
)
from underwriting.record.chain import seal_checks_out
from underwriting.record.signatures import Signer, can_check, named_key, signer_of


class Problem(NamedTuple):
    subject: str
    what: str

    def __str__(self) -> str:
        return f"{self.subject}: {self.what}"


@dataclass
class Walk:
    """Each event is judged on the stored hash before it, so one break does not hide the next."""

    held: Mapping[str, Model]
    removed_on_purpose: set[str] = field(default_factory=set)
    count: int = 0
    head: str = ""
    vouched: set[str] = field(default_factory=set)

    def follow(self, events: Iterable[Event]) -> Iterator[str]:
        for event in events:
            sign = partial(Signer.event_hash, event=event, previous_hash=self.head)
            signer = signer_of(event.hash, sign)
            if event.number > self.count + 1:
                yield _missing(self.count + 1, event.number - 1)
            elif signer is None:
                yield f"event {event.number} was changed, moved or inserted{or_no_key(event.hash)}"
            covers = rows_named_by(event)
            if signer:
                yield from self._compare(covers, signer, event.number)
            self.vouched.update(covers)
            self.count, self.head = event.number, event.hash

    def finish(self, chain: Case | Installation) -> Iterator[str]:
        if self.count < chain.event_count:
            yield _missing(self.count + 1, chain.event_count)
        elif (self.count, self.head) != (chain.event_count, chain.audit_head):
            yield "the last event is not the one that was sealed"
        if not seal_checks_out(chain):
            causes = "its state was altered or its last events were removed"
            yield f"the seal is broken: {causes}{or_no_key(chain.audit_seal)}"
        for name in sorted(self.held.keys() - self.vouched):
            yield f"no event vouches for {name}"

    def _compare(self, covers: dict[str, str], signer: Signer, number: int) -> Iterator[str]:
        for name, digest in covers.items():
            if name not in self.held:
                if name not in self.removed_on_purpose:
                    yield f"{name}, named by event {number}, was removed"
            elif signer.row_digest(_as_of(self.held[name], number)) != digest:
                yield f"{name}, named by event {number}, was changed"


def rows_named_by(event: Event) -> dict[str, str]:
    return event.covers if isinstance(event.covers, dict) else {}


def _as_of(row: Model, event_number: int) -> Model:
    if isinstance(row, Applicant):
        with suppress(TypeError, KeyError):  # Malformed corrections fail the comparison instead.
            return row.as_of(event_number)
    return row


def or_no_key(signature: str) -> str:
    return "" if can_check(signature) else f", or its key is not set ({named_key(signature)})"


def _missing(first: int, last: int) -> str:
    return f"event {first} is missing" if first == last else f"events {first} to {last} are missing"
