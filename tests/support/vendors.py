"""Loopback stand-ins that refuse what each vendor is documented or reported to refuse.

None of them is the real service.
"""

import secrets

import httpx2

from tests.support.lakebase import workspace_sign_in
from tests.support.model import FakeModel


def openai_error(param, code=None):
    error = {"message": "Not supported.", "type": "invalid_request_error"}
    return 400, {"error": error | {"param": param, "code": code}}, {}


class OpenAI(FakeModel):
    """A reasoning model, at OpenAI or Azure. `tools_on_chat` is "always", "never", or
    "without reasoning"."""

    def __init__(self, tools_on_chat):
        super().__init__()
        self.tools_on_chat = tools_on_chat
        self.responses_asked = []

    def objection(self, path, body):
        if "max_tokens" in body:
            return openai_error("max_tokens", "unsupported_parameter")
        if path.endswith("/responses"):
            # An item's id refers to what the provider stored, and it was told to store nothing.
            unknown = not body.get("store", True) and any(item.get("id") for item in body["input"])
            return openai_error("input") if unknown else None
        reasoning_off = body.get("reasoning_effort") == "none"
        allowed = {"always": True, "never": False, "without reasoning": reasoning_off}
        return None if allowed[self.tools_on_chat] else openai_error("reasoning_effort")

    def reply(self, path, headers, body):
        if not path.endswith("/responses"):
            return super().reply(path, headers, body)
        self.responses_asked.append(body)
        messages = [{"content": item.get("content")} for item in body["input"]]
        status, chat, more = super().reply(path, headers, body | {"messages": messages})
        return status, _as_response(chat) if status == 200 else chat, more


def _as_response(chat):
    message = chat["choices"][0]["message"]
    output = [{"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "opaque"}]
    if message["content"]:
        text = {"type": "output_text", "text": message["content"], "annotations": []}
        output.append({"type": "message", "id": "msg_1", "role": "assistant", "content": [text]})
    for call in message.get("tool_calls", ()):
        output.append({"type": "function_call", "id": "fc_1", "call_id": "c", **call["function"]})
    usage = {"input_tokens": 700, "output_tokens": 60, "total_tokens": 760}
    head = {"id": "resp_1", "object": "response", "created_at": 1, "status": "completed"}
    return head | {"model": chat["model"], "output": output, "usage": usage}


class Claude(FakeModel):
    def objection(self, path, body):
        if body.get("tool_choice", "auto") != "auto":
            return 400, {"error_code": "BAD_REQUEST", "message": "No forced tool use."}, {}
        return None


class Gemini(FakeModel):
    """It signs each tool call, and wants that signature back."""

    def __init__(self):
        super().__init__()
        self.signatures = []

    def objection(self, path, body):
        calls = [call for message in body["messages"] for call in message.get("tool_calls", ())]
        given = [call.get("extra_content", {}).get("google") for call in calls]
        if given != [{"thought_signature": each} for each in self.signatures[: len(calls)]]:
            error = {"code": 400, "message": "No thought_signature.", "status": "INVALID_ARGUMENT"}
            return 400, [{"error": error}], {}
        return None

    def reply(self, path, headers, body):
        status, answer, more = super().reply(path, headers, body)
        if status == 200:
            self.signatures.append(f"Ej/123456789+{len(self.signatures)}==")
            signed = {"google": {"thought_signature": self.signatures[-1]}}
            answer["choices"][0]["message"]["tool_calls"][0]["extra_content"] = signed
        return status, answer, more


class Databricks(FakeModel):
    """A workspace that serves a model, and takes only the token that it last gave out."""

    def __init__(self):
        super().__init__()
        self.logins = []
        self.revoke_token()

    def revoke_token(self):
        self.workspace_token = secrets.token_hex(24)

    def refusal(self, path, headers, body):
        login = headers["Authorization"]
        if signing_in := workspace_sign_in(self, path, login, body):
            return signing_in
        self.logins.append(login)
        if login != f"Bearer {self.workspace_token}":
            return 403, {"error_code": 403, "message": "Invalid Token"}, {}
        return None if path == "/serving-endpoints/chat/completions" else (404, {}, {})


def send_to(server, monkeypatch):
    """Has requests for any host go to the loopback server, so that a test can name a vendor's."""
    send = httpx2.AsyncHTTPTransport.handle_async_request

    async def to_loopback(transport, request):
        request.url = request.url.copy_with(
            scheme="http", host="127.0.0.1", port=server.server_port
        )
        return await send(transport, request)

    monkeypatch.setattr(httpx2.AsyncHTTPTransport, "handle_async_request", to_loopback)
    monkeypatch.setenv("no_proxy", "*")
