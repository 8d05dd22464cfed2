"""The files that `demo` keeps in UNDERWRITING_HOME."""

import json
import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field, ValidationError

from underwriting.embedded import EmbeddedError


def _secret() -> str:
    return secrets.token_hex(32)


class State(BaseModel):
    """What is generated once and must be the same after a restart."""

    secret_key: str = Field(default_factory=_secret)
    audit_key: str = Field(default_factory=_secret)
    payload_key: str = Field(default_factory=_secret)
    postgres_password: str = Field(default_factory=_secret)
    api_token: str = Field(default_factory=lambda: f"uw_{_secret()}")
    passwords: dict[str, str] = {}
    ports: dict[str, int] = {}
    has_run: bool = False


class Home:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._state = path / "state.json"
        self._settings = path / "settings.env"
        self._announcement = path / "demo.json"

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other demos out. The kernel drops the lock however this process ends."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / "demo.lock").acquire(blocking=False)
        except Timeout:
            raise EmbeddedError(
                f"A demo is already running from {self.path}. "
                "Stop it, or set UNDERWRITING_HOME to another folder."
            ) from None
        with lock:
            self.withdraw_announcement()
            yield

    def read_state(self) -> State:
        if not self._state.exists():
            return State()
        try:
            return State.model_validate_json(self._state.read_bytes())
        except ValidationError:
            raise EmbeddedError(
                f"{self._state} is damaged, and it holds the keys to the data beside it. "
                "Restore it, or set UNDERWRITING_HOME to another folder."
            ) from None

    def write_state(self, state: State) -> None:
        _write_private(self._state, state.model_dump_json(indent=2))

    def write_settings(self, values: Mapping[str, str]) -> None:
        """Set these values in settings.env, keeping any other lines that someone added."""
        before = self._settings.read_text().splitlines() if self._settings.exists() else []
        kept = [line for line in before if line.partition("=")[0] not in values]
        ours = [f"{name}='{value}'" for name, value in values.items()]
        _write_private(self._settings, "\n".join([*kept, *ours]))

    def announce(self, details: Mapping[str, object]) -> None:
        _write_private(self._announcement, json.dumps(details, indent=2))

    def withdraw_announcement(self) -> None:
        self._announcement.unlink(missing_ok=True)


def _write_private(path: Path, text: str) -> None:
    """Readers, and a restart after a power cut, see the old file or the whole new one."""
    draft = path.with_suffix(".draft")
    draft.touch(mode=0o600)
    with draft.open("w") as file:
        print(text, file=file, flush=True)
        os.fsync(file.fileno())
    draft.replace(path)
