"""Making a small server's chat completion fit the schema that the library checks it against.

Such servers leave out ids that we never read, or send a tool's arguments as an object. The library
would throw the whole reply away.
"""

import json
from typing import Any

COUNTS = ("prompt_tokens", "completion_tokens", "total_tokens")


def mended(completion: dict[str, Any]) -> bytes:
    model, usage = completion.get("model"), _object(completion.get("usage"))
    whole = {
        "id": "unused",
        "object": "chat.completion",
        "created": 0,
        "model": model if isinstance(model, str) else "",
        "choices": [_choice(choice) for choice in _objects(completion.get("choices"))],
        "usage": {name: usage[name] if type(usage.get(name)) is int else 0 for name in COUNTS},
    }
    return json.dumps(whole, default=str).encode()


def _choice(choice: dict[str, Any]) -> dict[str, Any]:
    message = _object(choice.get("message"))
    calls = [_call(call) for call in _objects(message.get("tool_calls"))]
    message |= {"role": "assistant", "tool_calls": calls}
    return {"index": 0, "finish_reason": choice.get("finish_reason"), "message": message}


def _call(call: dict[str, Any]) -> dict[str, Any]:
    function = _object(call.get("function"))
    arguments = function.get("arguments") or ""
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments, default=str, ensure_ascii=False)
    function |= {"arguments": arguments}
    return call | {"id": "unused", "type": "function", "function": function}


def _object(given: Any) -> dict[str, Any]:
    return given if isinstance(given, dict) else {}


def _objects(given: Any) -> list[dict[str, Any]]:
    return [_object(item) for item in given] if isinstance(given, list) else []
