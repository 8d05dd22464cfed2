"""Hundreds of tests set up a case with the same pay stub, credit report or policy file.

The product reads each file in a new process, which takes longer than most tests do. That process
sees only its request: no settings, no database and nothing that a test has patched. So a request
that has been answered before gets a copy of that answer. Refusals are never reused.
"""

import pickle
from hashlib import sha256

import pytest

from underwriting.plumbing import capped


@pytest.fixture(scope="session", autouse=True)
def _read_each_file_once():
    call, answers = capped.call, {}

    def call_once(reader, *arguments, caps):
        if not getattr(reader, "__module__", "").startswith("underwriting."):
            return call(reader, *arguments, caps=caps)  # a test of the caps themselves
        request = sha256(pickle.dumps((reader, arguments, caps))).digest()
        if request not in answers:
            answers[request] = pickle.dumps(call(reader, *arguments, caps=caps))
        return pickle.loads(answers[request])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(capped, "call", call_once)
        yield
