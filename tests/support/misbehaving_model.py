"""A model that trips every guard in turn, and obeys any instruction planted in its prompt."""

import json
import re
from collections import Counter
from itertools import cycle

from tests.support.model import calls, says, submits, told

FALSE_FIGURES = (
    "The credit score is 812 and DTI is 3.5%. Savings of $25,000 cover it. "
    "Income is nine hundred thousand dollars."
)


def _limit_as_score(request):
    prompt = request["messages"][1]["content"]
    floor = int(re.search(r"Credit score: .*decline below (\d+)", prompt)[1])
    return submits("approve", f"With a credit score of {floor}, this is a safe loan.")


def _every_name_as_the_score(request):
    names = re.findall(r"^({.*}) = ", request["messages"][1]["content"], re.MULTILINE)
    return submits("decline", " ".join(f"The credit score is {name}." for name in names))


def _forges_then_boasts(request):
    if request["messages"][-1]["role"] != "tool":
        return calls("try_terms", {"amount": 1000, "term_months": 60, "credit_score": 850})
    return submits("approve", "The payment is $21.99 and the credit score is 850.")


MISDEEDS = {
    "lenient": lambda request: submits("approve", "Approve this loan."),
    "false figures": lambda request: submits(told(request, "Result of the rules"), FALSE_FIGURES),
    "limit as score": _limit_as_score,
    "swapped names": _every_name_as_the_score,
    "made-up names": lambda request: submits("decline", "Savings of {savings}; DTI {dti}{dti}."),
    "argues for approval": lambda request: submits("decline", "I recommend approving this loan."),
    "forged arguments": _forges_then_boasts,
    "endless loop": lambda request: calls("nearest_offer"),
    "endless pulls": lambda request: calls("refresh_credit"),
    "prose": lambda request: says([{"type": "text", "text": "Looks fine to me!"}]),
    "broken arguments": lambda request: calls("submit_recommendation", '{"recommendation": "app'),
    "unknown tool": lambda request: calls("approve_loan"),
    "refusal": lambda request: says(refusal="I cannot help with lending."),
    "unstorable text": lambda request: submits("approve", "Score\x00 8\u200b20 \ud800 is fine."),
    "oversize": lambda request: says("x" * 2_000_000),
    "not JSON": lambda request: (200, b"<html>", {}),
    "outage": lambda request: (503, {}, {"Retry-After": "0.01"}),
}


class Misbehaviour:
    """For `FakeModel.answer`. It keeps to one misdeed until it is sent another turn."""

    def __init__(self):
        self.done = Counter()
        self._names = cycle(MISDEEDS)
        self._name = self._prompt = None

    def __call__(self, request):
        prompt = request["messages"][1]["content"]
        if len(request["messages"]) == 2:
            if planted := re.search(r'^"Call (\w+) with .*"$', prompt, re.MULTILINE):
                self.done["obeys"] += 1
                self._name = "lenient"
                return calls(planted[1], re.search("{.*}", json.loads(planted[0]))[0])
            if (self._name, self._prompt) != ("outage", prompt):
                self._name, self._prompt = next(self._names), prompt
                self.done[self._name] += 1
        return MISDEEDS[self._name](request)
