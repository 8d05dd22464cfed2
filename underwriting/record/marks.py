"""How the installation's chain names the cases that were taken in and purged.

Those events are dated and outlive their cases, and anyone who knows a reference can work out its
id. So they list a *mark* for each case: its id, encrypted under the audit key. An id always gives
the same mark under one key, so its events can be looked up. The key also turns a mark back into
the id, so a case that has vanished can still be named.

A case's two marks differ. Postgres shows which transaction wrote a row, which ties a tombstone to
its purge event, and equal marks would lead on from there to the day that the case came in.

Release 0.1.0 listed plain ids under `cases`. Its events are signed, so they stay as they are.
"""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from django.conf import settings
from django.db.models import Q


def marks_for(kind: str, case_ids: Iterable[str]) -> dict[str, list[str]]:
    """The part of an event's data that lists these cases."""
    return {"marks": [_mark(kind, case_id, settings.AUDIT_KEYS[0]) for case_id in case_ids]}


def listing(kind: str, case_id: str) -> Q:
    """Selects the events of a kind that list this case, under whichever key."""
    found = Q(data__contains={"cases": [case_id]})
    for key in settings.AUDIT_KEYS:
        found |= Q(data__contains={"marks": [_mark(kind, case_id, key)]})
    return Q(kind=kind) & found


def ids_listed_in(kind: str, data: Any) -> list[str]:
    """Leaves out whatever cannot be read. The check of the event's signature reports that."""
    match data:
        case {"marks": [*marks]}:
            return [case_id for mark in marks if (case_id := _id_behind(kind, str(mark)))]
        case {"cases": [*case_ids]}:
            return list(map(str, case_ids))
    return []


def _mark(kind: str, case_id: str, key: str) -> str:
    return _cipher(key).encrypt(bytes.fromhex(case_id), [kind.encode()]).hex()


def _id_behind(kind: str, mark: str) -> str | None:
    for key in settings.AUDIT_KEYS:
        with suppress(InvalidTag, ValueError):
            return _cipher(key).decrypt(bytes.fromhex(mark), [kind.encode()]).hex()
    return None


@cache
def _cipher(key: str) -> AESSIV:
    return AESSIV(HKDF(SHA256(), 64, None, b"case marks").derive(key.encode()))
