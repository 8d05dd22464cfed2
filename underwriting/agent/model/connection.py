"""HTTP to the model's server: which credential goes out, and how much may come back."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http import HTTPStatus
from typing import Any

import httpx2
from django.conf import settings

from underwriting.agent.model.loose_replies import mended
from underwriting.plumbing.databricks import NoToken, Tokens
from underwriting.plumbing.services import (
    CallFailed,
    check_address,
    check_service,
    is_loopback,
    object_in,
    read_at_most,
    refused,
)

WHO = "the model"
LARGEST_REPLY_BYTES = 1024 * 1024
JSON = "application/json"
HEADERS = {"Accept": JSON, "Accept-Encoding": "identity", "Content-Type": JSON}


class Connection(httpx2.AsyncClient):
    """Signs in with the key or, at our own Databricks workspace, as the service principal."""

    def __init__(self) -> None:
        self._tokens: Tokens | None = None
        workspace = settings.DATABRICKS_WORKSPACE
        if not settings.MODEL_KEY and workspace and workspace.serves(settings.MODEL_URL):
            check_address("MODEL_URL")
            self._tokens = Tokens(workspace.fetch_token, "workspace")
            # A token service that hangs must not use up the threads that look host names up.
            self._waiting_for_token = ThreadPoolExecutor(1, "model-token")
        else:
            check_service("MODEL_URL", "MODEL_KEY")
        self._refused_token = ""
        super().__init__(
            headers=HEADERS,
            timeout=httpx2.Timeout(None, connect=5),
            limits=httpx2.Limits(max_connections=None),
            trust_env=not is_loopback(settings.MODEL_URL),
        )

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        """Sends the library's body under our own headers. The library's would include whatever
        OPENAI_* variables it finds, which may be another service's."""
        token = await self._token()
        login = {"Authorization": f"Bearer {token}"} if token else {}
        ours = self.build_request("POST", request.url, content=request.content, headers=login)
        reply = await super().send(ours, stream=True, follow_redirects=False)
        try:
            body = await read_at_most(WHO, reply.aiter_bytes(), LARGEST_REPLY_BYTES)
        finally:
            await reply.aclose()

        status = reply.status_code
        if self._tokens and status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            self._refused_token = token  # The next attempt has a new one.
            raise CallFailed(f"{WHO} answered {status} to the Databricks service principal")
        if reply.is_success:
            answer = object_in(WHO, body)
            if request.url.path.endswith("/chat/completions"):
                body = mended(answer)
        elif not reply.is_error:
            raise refused(WHO, status, None)
        kept = {name: value for name, value in reply.headers.items() if name == "retry-after"}
        headers = kept | {"Content-Type": JSON}
        return httpx2.Response(status, headers=headers, content=body, request=request)

    async def _token(self) -> str:
        if self._tokens is None:
            return str(settings.MODEL_KEY)
        get = partial(self._tokens.get, instead_of=self._refused_token)
        try:
            token = await asyncio.get_running_loop().run_in_executor(self._waiting_for_token, get)
        except NoToken:
            raise CallFailed(f"Databricks gave no token for {WHO}") from None
        self._refused_token = ""
        return token
