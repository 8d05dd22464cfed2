"""Each vendor's rule, against a loopback stand-in that refuses as the vendor does."""

import socket
from contextlib import ExitStack

import httpx2
import pytest
from django.core.exceptions import ImproperlyConfigured

from tests.agent.steps import reviewed, work_on
from tests.support.cases import reaches, take_in
from tests.support.model import KEY, calls, says, submits
from tests.support.oauth import CLIENT_ID, CLIENT_SECRET
from tests.support.vendors import Claude, Databricks, Gemini, OpenAI, openai_error, send_to
from underwriting.agent.advancing import Advancer
from underwriting.embedded.samples import BORDERLINE
from underwriting.plumbing import databricks
from underwriting.record.messages import MODEL, Advance, CallResult
from workflows.worker import configured_callers

pytestmark = pytest.mark.usefixtures("policy")


@pytest.fixture
def use(settings):
    with ExitStack() as servers:

        def serve(vendor, **changes):
            servers.enter_context(vendor.serving())
            for name, value in (vendor.settings | changes).items():
                setattr(settings, name, value)
            return vendor

        yield serve


def takes_a_whole_turn(vendor):
    """Two tools, and then the recommendation."""
    terms = {"amount": 10_000, "term_months": 60}
    vendor.script = [calls("try_terms", terms), calls("nearest_offer")]
    review = reviewed()
    assert (review.memo_source, review.memo_note) == ("model", "")
    turn = review.case.turns.get()
    assert (turn.model_calls, turn.input_tokens, turn.output_tokens) == (3, 2100, 180)
    return review


def status_of(vendor, **request):
    address, login = f"{vendor.url}/v1/chat/completions", {"Authorization": f"Bearer {KEY}"}
    return httpx2.post(address, json=request, headers=login, trust_env=False).status_code


@pytest.mark.parametrize(
    "changes",
    [
        {"MODEL_NAME": "gpt-5.6"},
        {"MODEL_NAME": "gpt-6-astra"},
        {"MODEL_NAME": "databricks-gpt-5-6-terra"},
        {"MODEL_NAME": "our-deployment", "MODEL_API": "responses"},
    ],
    ids=lambda changes: changes["MODEL_NAME"],
)
def test_openai_models_that_refuse_tools_on_chat_get_the_responses_api(use, changes):
    vendor = use(OpenAI(tools_on_chat="never"), **changes)
    assert status_of(vendor, tools=[]) == 400

    review = takes_a_whole_turn(vendor)

    last = vendor.responses_asked[-1]
    assert (last["store"], last["max_output_tokens"]) == (False, 2000)
    sent = [item.get("content") or item.get("output") or "" for item in last["input"]]
    assert sent == [each.content for each in review.case.messages.order_by("position")][:-1]


def test_a_reply_in_prose_is_asked_for_again_on_the_responses_api(use):
    vendor = use(OpenAI(tools_on_chat="never"), MODEL_NAME="gpt-6-astra")
    vendor.script = [says("Looks fine.")]
    assert reviewed().memo_source == "model"
    assert "Looks fine." in str(vendor.responses_asked[1]["input"])


def test_a_gateway_with_only_chat_gets_reasoning_turned_off(use):
    vendor = use(OpenAI("without reasoning"), MODEL_NAME="gpt-6-sol", MODEL_API="chat")
    assert status_of(vendor, tools=[]) == 400
    takes_a_whole_turn(vendor)
    assert vendor.responses_asked == []


@pytest.mark.parametrize(
    ("host", "name"),
    [
        ("loans.services.ai.azure.com", "our-deployment"),
        ("loans.openai.azure.com", "our-deployment"),
        ("api.openai.com", "a-newer-model"),
        ("gateway.bank.example", "gpt-5-mini"),
    ],
)
def test_reasoning_models_get_the_token_limit_that_they_take(use, monkeypatch, host, name):
    vendor = use(OpenAI("always"), MODEL_URL=f"https://{host}/openai/v1", MODEL_NAME=name)
    send_to(vendor, monkeypatch)
    assert status_of(vendor, max_tokens=1) == 400
    takes_a_whole_turn(vendor)
    assert vendor.requests[0]["max_completion_tokens"] == 2000


def test_any_other_server_is_sent_only_what_all_of_them_know(model):
    takes_a_whole_turn(model)
    known = {"model", "messages", "tools", "tool_choice", "max_tokens", "stream"}
    assert all(set(request) == known for request in model.requests)


def test_claude_is_not_forced_to_call_a_tool_whatever_its_endpoint_is_named(use, settings):
    vendor = use(Claude())
    takes_a_whole_turn(vendor)

    settings.MODEL_FORCE_TOOLS = True
    assert "answered 400 (BAD_REQUEST)" in reviewed(reference="FORCED").memo_note


def test_gemini_gets_its_thought_signatures_back_from_the_record(use):
    vendor = use(Gemini())
    assert status_of(vendor, messages=[{"tool_calls": [{"id": "unsigned"}]}]) == 400

    review = takes_a_whole_turn(vendor)

    replies = review.case.messages.filter(role="assistant").order_by("position")
    assert [each.data["tool_calls"][0]["signature"] for each in replies] == vendor.signatures


@pytest.mark.parametrize("name", ["loopback-model", "gpt-6-astra"])
def test_a_turn_that_the_first_release_began_carries_on(use, name):
    vendor = use(OpenAI("always") if "gpt" in name else Claude(), MODEL_NAME=name)
    case, callers = take_in(BORDERLINE), configured_callers()
    (call,) = Advancer(callers).advance(Advance(case_id=case.id)).calls
    as_released = {
        "model": name,
        "content": "",
        "tool_calls": [{"name": "nearest_offer", "arguments": ""}],
        "refused": False,
        "cut_short": False,
    }
    results = (CallResult(call=call, result=as_released),)
    Advancer(callers).advance(Advance(case_id=case.id, results=results))

    assert callers[MODEL].stored(call) == as_released  # so the same again is no conflict
    assert work_on(case).memo_source == "model"
    assert len(vendor.requests) == 1


def test_a_small_servers_loose_reply_is_understood(model):
    arguments = {"recommendation": "refer", "memo": "Worth a look."}
    function = {"name": "submit_recommendation", "arguments": arguments}
    choice = {"message": {"tool_calls": [{"function": function}]}}
    model.script = [(200, {"choices": [choice], "usage": {"prompt_tokens": "many"}}, {})]
    review = reviewed()
    assert (review.memo, review.case.turns.get().model) == ("Worth a look.", "loopback-model")


@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        (
            openai_error("max_tokens", "unsupported_parameter"),
            "400 (unsupported_parameter, max_tokens)",
        ),
        (openai_error("reasoning_effort"), "400 (invalid_request_error, reasoning_effort)"),
        ((404, {"error_code": "ENDPOINT_NOT_FOUND"}, {}), "404 (ENDPOINT_NOT_FOUND)"),
        (
            (400, [{"error": {"code": 400, "status": "INVALID_ARGUMENT"}}], {}),
            "400 (INVALID_ARGUMENT)",
        ),
        ((401, {"error": {"code": f"Wrong key {KEY}", "param": "Tomas_Reinholt"}}, {}), "401"),
        ((502, b"<html>", {}), "502"),
    ],
    ids=["code", "type", "databricks", "gemini", "not a code", "not JSON"],
)
def test_a_refusal_shows_the_providers_code_and_is_not_retried_here(model, reply, shown):
    model.answer = lambda request: reply
    assert reviewed().memo_note == f"The model was not available: the model answered {shown}."
    assert len(model.requests) == 1


def test_a_server_that_is_not_there_is_said_to_be_unreachable(model, settings):
    settings.MODEL_URL = "http://127.0.0.1:1/v1"
    assert "the model could not be reached" in reviewed().memo_note


def test_the_environment_gives_no_key_or_address_and_nobody_else_is_told(model, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    for name in ("AZURE_OPENAI_API_KEY", "PYDANTIC_AI_GATEWAY_API_KEY", "LOGFIRE_TOKEN"):
        monkeypatch.setenv(name, "ambient")
    for name in ("OPENAI_BASE_URL", "LOGFIRE_BASE_URL", "OTEL_EXPORTER_OTLP_ENDPOINT"):
        monkeypatch.setenv(name, f"{model.url}/ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "User-Agent: ambient\nAuthorization: ambient")
    reached, connect = set(), socket.socket.connect
    monkeypatch.setattr(socket.socket, "connect", lambda it, to: reached.add(to) or connect(it, to))
    paths, reply = set(), model.reply
    model.reply = lambda path, *rest: paths.add(path) or reply(path, *rest)

    takes_a_whole_turn(model)

    assert (reached, paths) == ({model.server_address}, {"/v1/chat/completions"})
    assert "ambient" not in str(model.headers[0])
    assert not [name for name in model.headers[0] if name.lower().startswith("x-")]


@pytest.fixture
def workspace(use, settings, monkeypatch):
    monkeypatch.setattr(databricks, "PAUSE_SECONDS", 0.02)
    fake = Databricks()
    settings.DATABRICKS_WORKSPACE = databricks.Workspace(fake.url, CLIENT_ID, CLIENT_SECRET)
    return use(fake, MODEL_URL=f"{fake.url}/serving-endpoints", MODEL_KEY="")


def test_databricks_is_called_as_the_service_principal_whose_token_may_change(workspace, worker):
    def revoke_and_ask_for_a_tool(request):
        workspace.revoke_token()
        workspace.answer = lambda request: submits("refer", "Worth a look.")
        return calls("nearest_offer")

    first, workspace.answer = workspace.workspace_token, revoke_and_ask_for_a_tool
    case = reaches(take_in(BORDERLINE), status="awaiting_review")

    assert case.reviews.get().memo == "Worth a look."
    used = [first, first, workspace.workspace_token]
    assert workspace.logins == [f"Bearer {token}" for token in used]


def test_a_wrong_client_secret_is_named_as_the_cause(workspace, settings, monkeypatch):
    monkeypatch.setattr(databricks, "RETRY_SECONDS", 3600)  # Its thread outlives the test.
    settings.DATABRICKS_WORKSPACE = databricks.Workspace(workspace.url, CLIENT_ID, "wrong")
    assert "Databricks gave no token for the model" in reviewed().memo_note
    assert workspace.logins == []


def test_the_workspaces_token_goes_to_no_other_host(workspace, use, settings):
    other = use(Databricks(), MODEL_KEY="")
    assert reviewed().memo_source == "none"
    assert other.logins == [None]

    settings.MODEL_URL = "https://models.example/serving-endpoints"
    with pytest.raises(ImproperlyConfigured, match="UNDERWRITING_MODEL_KEY must be set"):
        configured_callers()
