from tests.notices.letters import denied
from tests.support.cases import assessed
from tests.support.pages import Form, signed_in
from tests.support.quality import drawn
from underwriting.compliance.quality.reviewing import take_next_review


def test_a_denial_that_no_policy_covered_can_be_reviewed(underwriter, underwriter2):
    drawn(denied(underwriter, assessed(purpose="boat")))
    me, address = signed_in(underwriter2), f"/quality/{take_next_review(underwriter2).id}/"
    assert "None covered this loan." in me.get(address).text
    form = Form(me, address, "Record and compare")
    assert "No recommendation." in form.send(follow=True, choice="deny", rationale="No.").text
