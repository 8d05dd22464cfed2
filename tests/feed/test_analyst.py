import json
import re
import subprocess
import sys
from pathlib import Path

from tests.support.cases import assessed, do, reaches, send, take_in
from tests.support.commands import manage
from underwriting.embedded.samples import CLEAN
from underwriting.feed.exporter import export_round

DOCS = (Path(__file__).parents[2] / "docs/change-feed.md").read_text()
QUERIES = dict(re.findall(r"^##+ ([^\n]+)\n[^#]*?```sql\n(.*?)```", DOCS, re.M | re.S))


def answers(lake):
    with lake.opened() as duck:
        duck.execute(QUERIES["Queries"])
        titles = re.findall(r"^### (.+)", DOCS, re.M)
        return {
            title: duck.sql(QUERIES[title]).select("COLUMNS(*)::TEXT").fetchall()
            for title in titles
        }


def test_a_case_is_followed_from_evidence_through_review_into_delta(
    feed, policy, underwriter, gateway, worker
):
    case = reaches(take_in(), status="awaiting_review")
    export_round()
    send(case, underwriter, "approve")
    reaches(case, outcome="approved")
    assert "matches Postgres" in manage("change_feed", "--verify")

    found = answers(feed)
    assert found["Cases by status"] == [("completed", "1", str(case.amount))]
    statuses = [status for _, status, _ in found["The statuses that each case went through"]]
    assert statuses == ["queued", "running", "awaiting_review", "completed"]
    trail = {tool: rest for _, tool, *rest in found["From evidence to decision"]}
    assert trail.keys() == {"credit", "income", "dti", "policy"}
    report, *decision = trail["credit"]
    assert json.loads(report)["credit_score"] == gateway.reports["credit"]["credit_score"]
    assert decision == ["approve", "approve", "underwriter"]
    assert CLEAN.applicant_name.split()[-1] not in feed.everything()


def test_overrides_are_counted_by_underwriter(feed, policy, underwriter):
    do(assessed(reference="A"), underwriter, "approve")
    do(assessed(reference="B"), underwriter, "deny", reasons=["delinquency"])
    export_round()
    assert answers(feed)["Overrides by underwriter"] == [("underwriter", "2", "0", "1")]


def test_the_web_server_and_the_worker_do_not_load_deltalake():
    program = (
        "import sys, django; django.setup();"
        "import underwriting.site.urls, underwriting.feed.status, workflows.worker;"
        "sys.exit('deltalake' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
