"""A loopback stand-in for an OpenAI-compatible server. It keeps every request."""

import json
import re
import threading
import time

import pytest

from tests.support.loopback import LoopbackServer

KEY = "model-test-key"
NAME = "loopback-model"
USAGE = {"prompt_tokens": 700, "completion_tokens": 60}


def says(content=None, *, usage=USAGE, finish="stop", **message):
    choice = {"message": {"role": "assistant", "content": content, **message}}
    body = {"model": NAME, "choices": [choice | {"finish_reason": finish}], "usage": usage}
    return 200, body, {}


def calls(tool, arguments=None, **options):
    """`arguments` that are a string are sent as they are."""
    written = arguments if isinstance(arguments, str) else json.dumps(arguments or {})
    call = {"id": "x", "type": "function", "function": {"name": tool, "arguments": written}}
    return says(tool_calls=[call], **{"finish": "tool_calls"} | options)


def submits(recommendation, memo, **options):
    arguments = {"recommendation": recommendation, "memo": memo}
    return calls("submit_recommendation", arguments, **options)


def told(request, label):
    """What the prompt last gave for a figure, such as "Monthly payment"."""
    case = [m["content"] for m in request["messages"] if "Purpose: " in (m["content"] or "")][-1]
    return re.search(rf"^(?:- )?{label}: (.*?)(?: \(limit.*)?$", case, re.MULTILINE)[1]


def agrees(request):
    """It names the payment if it was given a name for it, as the first release did not."""
    has_names = "{monthly_payment} = " in request["messages"][1]["content"]
    payment = "{monthly_payment}" if has_names else told(request, "Monthly payment")
    return submits(told(request, "Result of the rules"), f"The monthly payment is {payment}.")


class FakeModel(LoopbackServer):
    """By default it agrees with the rules, in one call.

    To slow it, set `delay` (seconds). To fail it, set `before` to a function that waits or returns
    its own reply, such as `lambda: (503, {}, {})`. Replies put in `script` are given first, in
    order; after those, `answer(request)` gives them.
    """

    def __init__(self):
        super().__init__()
        self.delay = 0
        self.before = lambda: None
        self.script = []
        self.answer = agrees
        self.requests = []
        self.headers = []
        self.at_once = self.most_at_once = 0
        self._lock = threading.Lock()

    @property
    def settings(self):
        return {"MODEL_URL": f"{self.url}/v1", "MODEL_NAME": NAME, "MODEL_KEY": KEY}

    def refusal(self, path, headers, body):
        if headers["Authorization"] != f"Bearer {KEY}":
            return 401, {}, {}
        return self.objection(path, body)

    def objection(self, path, body):
        return None if path == "/v1/chat/completions" else (404, {}, {})

    def reply(self, path, headers, body):
        if refusal := self.refusal(path, headers, body):
            return refusal
        with self._lock:
            self.requests.append(body)
            self.headers.append(headers)
            self.at_once += 1
            self.most_at_once = max(self.most_at_once, self.at_once)
        try:
            time.sleep(self.delay)
            return self.before() or (self.script.pop(0) if self.script else self.answer(body))
        finally:
            with self._lock:
                self.at_once -= 1


@pytest.fixture
def model(settings):
    with FakeModel().serving() as fake:
        for name, value in fake.settings.items():
            setattr(settings, name, value)
        yield fake
