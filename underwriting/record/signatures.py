"""The keyed hashes of the audit trail, and which values each one covers.

A signature reads `<format>.<key id>.<hash>`. Fields that hold their default are left out of the
hash, so adding a column does not break old signatures. Any change to a value still changes the
hash. The price is that a signed field can never be renamed or given another default.
"""

import hmac
import json
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple

from django.conf import settings
from django.db.models import Model

from underwriting.models import Case, Event, Installation
from underwriting.record import format_1, rows

FORMAT = "2"
_NO_FIXED_DEFAULT = object()


class Signer(NamedTuple):
    key: str
    format: str = FORMAT

    def row_digest(self, row: Model) -> str:
        return self._sign("row", self._vouched(row))

    def event_hash(self, event: Event, previous_hash: str) -> str:
        return self._sign("event", previous_hash, self._vouched(event))

    def seal(self, chain: Case | Installation) -> str:
        state = _unlike_default(chain, sealed_fields()) if isinstance(chain, Case) else {}
        if self.format == format_1.FORMAT:
            state = format_1.sealed_state(chain, state)
        return self._sign("seal", chain.id, chain.event_count, chain.audit_head, state)

    def _vouched(self, row: Model) -> dict[str, Any]:
        values = _unlike_default(row, vouched_fields(type(row)))
        return format_1.row_values(row, values) if self.format == format_1.FORMAT else values

    def _sign(self, *parts: Any) -> str:
        if self.format == format_1.FORMAT:
            return _keyed_hash(self.key, parts)
        return f"{self.format}.{key_id(self.key)}.{_keyed_hash(self.key, (self.format, *parts))}"


def current_signer() -> Signer:
    return Signer(settings.AUDIT_KEYS[0])


def signer_of(signature: str, sign: Callable[[Signer], str]) -> Signer | None:
    """The one of our keys with which `sign` gives this signature, if there is one."""
    form = format_1.FORMAT if named_key(signature) == format_1.KEY_ID else FORMAT
    signers = (Signer(key, form) for key in settings.AUDIT_KEYS)
    return next((signer for signer in signers if sign(signer) == signature), None)


def named_key(signature: str) -> str:
    """The id of the key that a signature says it was made with."""
    parts = signature.split(".")
    return parts[1] if len(parts) == 3 else format_1.KEY_ID


def can_check(signature: str) -> bool:
    """Whether it names a format and a key that this process has."""
    return signature.startswith(tuple(f"{FORMAT}.{key_id(key)}." for key in settings.AUDIT_KEYS))


@cache
def key_id(key: str) -> str:
    return _keyed_hash(key, "key id")[:8]


@cache
def vouched_fields(model: type[Model]) -> tuple[str, ...]:
    if model is Case:
        return Case.APPLICATION_FIELDS
    changing = getattr(model, "changing_fields", ())
    return tuple(name for name in rows.columns(model) if name not in changing)


@cache
def sealed_fields() -> tuple[str, ...]:
    """A new column of the case is sealed unless the model says otherwise."""
    others = (*Case.APPLICATION_FIELDS, *Case.UNSEALED_FIELDS, *rows.columns(Installation))
    return tuple(name for name in rows.columns(Case) if name not in others)


def _unlike_default(row: Model, names: Iterable[str]) -> dict[str, Any]:
    """The fields that differ from their defaults.

    An empty tuple counts as an empty list, because that is how Postgres gives it back.
    """
    defaults, values = _defaults(type(row)), rows.values(row, names)
    return {name: v for name, v in values.items() if ([] if v == () else v) != defaults[name]}


@cache
def _defaults(model: type[Model]) -> dict[str, Any]:
    """A default that is worked out anew each time, such as the time of day, counts as none."""
    return {
        field.attname: _NO_FIXED_DEFAULT
        if field.has_default() and callable(field.default) and field.default not in (dict, list)
        else field.get_default()
        for field in model._meta.concrete_fields
    }


def _as_stored(value: Any) -> str:
    """One spelling for a value, before and after a round trip through Postgres."""
    if isinstance(value, Decimal):
        return f"{value.normalize():f}"
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat()
    if isinstance(value, bytes | memoryview):
        return value.hex()
    return str(value)


_canonical = json.JSONEncoder(sort_keys=True, default=_as_stored).encode


def _keyed_hash(key: str, content: Any) -> str:
    return hmac.digest(key.encode(), _canonical(content).encode(), "sha256")[:16].hex()
