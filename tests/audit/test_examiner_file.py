import io
import json
from hashlib import sha256
from zipfile import ZipFile

import pytest
from bs4 import BeautifulSoup
from django.core.management import CommandError, call_command

from tests.agent.steps import reviewed
from tests.support.audit import storied_case, tamper
from tests.support.model import calls, submits
from underwriting.compliance.audit.examiner import examiner_file
from underwriting.models import EventKind


@pytest.fixture
def case(policy, underwriter, underwriter2):
    return storied_case(underwriter, underwriter2)


def words(document):
    return " ".join(BeautifulSoup(document, "html.parser").main.get_text(" ").split())


def test_one_click_gives_the_whole_record_and_is_logged(client, compliance, case):
    client.force_login(compliance)
    response = client.post(f"/admin/underwriting/case/{case.id}/examiner-file/")
    archive = ZipFile(io.BytesIO(response.getvalue()))
    files = {name.split("/")[1]: archive.read(name) for name in archive.namelist()}

    record = json.loads(files["record.json"])
    assert record["chain_check"] == {"intact": True, "problems": []}
    assert record["policy_versions"][0]["content"]["annual_rate"] == "11.5"
    assert [it["status"] for it in record["commands"]] == ["accepted", "rejected", "accepted"]
    assert record["notes"][0]["text"] == "Rang Noor Whitfield."
    assert record["notices"][0]["pdf"]["sha256"] == sha256(files["notice-1.pdf"]).hexdigest()
    assert (record["events"][-1]["kind"], record["events"][-1]["actor"]) == (
        EventKind.EXPORTED,
        "compliance",
    )

    document = words(files["examiner-file.html"])
    for expected in (
        *("Chain check passed", "Noor Whitfield", "Credit score 785", "690 or more", "Round 2"),
        *("underwriter approved the loan", "Rejected.", "Is the <b>bonus</b> regular?"),
        *("Example Lending Company", "Policy version 1", "No model was asked"),
        sha256(files["record.json"]).hexdigest(),
    ):
        assert expected in document


def test_it_holds_what_the_model_was_sent_what_it_said_and_what_was_flagged(policy, model):
    model.script = [
        calls("try_terms", {"amount": 10_000, "term_months": 60}),
        submits("approve", "The score is {credit_score}, and savings are $9,000."),
    ]
    _, files = examiner_file(reviewed().case_id, actor="a")

    document, last_request = words(files["examiner-file.html"]), model.requests[-1]
    for sent in last_request["messages"]:
        assert " ".join((sent["content"] or "").split()) in document
    for expected in (
        *("Chain check passed", "Model loopback-model, prompt version"),
        'try_terms {"amount": 10000, "term_months": 60}',
        'submit_recommendation {"recommendation": "approve"',
        *("more lenient than the rules allow", "Flagged as not taken from the evidence $9,000"),
    ):
        assert expected in document
    assert "No model was asked" not in document
    record = json.loads(files["record.json"])
    assert record["messages"][0]["data"]["tools"] == last_request["tools"]
    assert record["agent_turns"][0]["input_tokens"] == 1400


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE agent_tool_calls SET result = '{}'",
        "UPDATE agent_policy_versions SET content = '{}'",
        "UPDATE agent_reviews SET memo_figures = '[7]'",
        "DELETE FROM applicants",
    ],
)
def test_a_tampered_case_is_still_exported_and_says_so(case, sql):
    tamper(sql)
    _, files = examiner_file(case.id, actor="a")
    assert "Chain check failed" in words(files["examiner-file.html"])
    assert json.loads(files["record.json"])["chain_check"]["problems"]


def test_the_command_writes_a_private_folder(case, tmp_path):
    call_command("examiner_file", "LN-7", into=tmp_path, stdout=io.StringIO())
    [folder] = tmp_path.iterdir()
    assert folder.stat().st_mode & 0o077 == 0
    assert len(list(folder.iterdir())) == 3
    with pytest.raises(CommandError, match="There is no case LN-8"):
        call_command("examiner_file", "LN-8", into=tmp_path)
