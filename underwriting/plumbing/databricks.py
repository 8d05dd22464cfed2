"""Signing in to Databricks as a service principal, whose tokens last an hour."""

import logging
import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

if TYPE_CHECKING:
    from databricks.sdk.config import Config

log = logging.getLogger(__name__)
# At DEBUG the SDK logs every reply, and the token with it.
logging.getLogger("databricks.sdk").addFilter(lambda record: record.levelno > logging.DEBUG)

WORKSPACE_SETTINGS = ("DATABRICKS_HOST", "DATABRICKS_CLIENT_ID", "DATABRICKS_CLIENT_SECRET")
PAUSE_SECONDS = 0.5  # between two fetches, however many logins are refused
RETRY_SECONDS = 5
WAIT_SECONDS = 30


@dataclass(frozen=True)
class Workspace:
    host: str
    client_id: str
    client_secret: str = field(repr=False)

    def serves(self, url: str) -> bool:
        """Whether the address is this workspace's own, and so may be sent its tokens."""
        own = urlsplit(self.host if "://" in self.host else f"https://{self.host}")
        other = urlsplit(url)
        return (own.scheme, own.netloc.lower()) == (other.scheme, other.netloc.lower())

    def sign_in(self) -> "Config":
        from databricks.sdk.config import Config

        return Config(
            host=self.host,
            auth_type="oauth-m2m",
            client_id=self.client_id,
            client_secret=self.client_secret,
            http_timeout_seconds=10,
            retry_timeout_seconds=1,
            debug_headers=False,
        )

    def fetch_token(self) -> tuple[str, float]:
        token = self.sign_in().oauth_token()
        if not token.expiry:
            raise ValueError("the reply lacks the token's expiry")
        return token.access_token, token.expiry.timestamp()


class NoToken(Exception):
    pass


class Tokens:
    """Keeps a valid token ready, so that no request has to wait for one.

    A thread replaces the token halfway through its life, so a short outage of the token service
    goes unnoticed. The thread starts on first use, because one started before gunicorn forks would
    not exist in the web processes.
    """

    def __init__(self, fetch: Callable[[], tuple[str, float]], kind: str) -> None:
        """`fetch` gives a new token and the time at which it expires."""
        self._fetch = fetch
        self._kind = kind
        self._thread = threading.Thread(target=self._keep_fresh, name=f"{kind}-token", daemon=True)
        self._fetched = threading.Condition()
        self._wanted = threading.Event()
        self._closed = False
        self._token = ""
        self._failure = ""
        self._tried = False

    def start(self) -> None:
        """Waits for the first fetch only, which loads the SDK and takes seconds."""
        with self._fetched:
            if self._thread.ident is None:
                self._thread.start()
            self._fetched.wait_for(lambda: self._tried, WAIT_SECONDS)

    def get(self, *, instead_of: str = "") -> str:
        """The latest token, or a newer one if that is the one just refused."""
        self.start()
        with self._fetched:
            if self._token in ("", instead_of):
                self._wanted.set()
                if not self._fetched.wait(WAIT_SECONDS) or self._failure:
                    raise NoToken(self._failure or "no answer")
            return self._token

    def close(self) -> None:
        self._closed = True
        self._wanted.set()

    def _keep_fresh(self) -> None:
        while not self._closed:
            token, failure, due_in = self._token, "", float(RETRY_SECONDS)
            try:
                token, expires_at = self._fetch()
                due_in = (expires_at - time.time()) / 2
            except Exception as error:  # The SDK raises ValueError, OSError and its own.
                failure = _without_secrets(error)
                log.warning("Databricks gave no %s token: %s", self._kind, failure)
            with self._fetched:
                self._token, self._failure, self._tried = token, failure, True
                self._wanted.clear()
                self._fetched.notify_all()
            time.sleep(PAUSE_SECONDS)
            self._wanted.wait(due_in - PAUSE_SECONDS if due_in > 0 else RETRY_SECONDS)


def _without_secrets(error: Exception) -> str:
    """A gateway's error page may echo the request's credentials."""
    text = re.sub(r"[\w+=-]{28,}", "…", str(error).partition("\n")[0])
    return f"{type(error).__name__}: {text[:200]}"
