"""Cases that owe letters, and working the mail through its pages."""

from io import BytesIO

from pypdf import PdfReader

from tests.notices.letters import approved
from tests.support.cases import in_days
from tests.support.pages import Form, signed_in

ISSUE, MARK_SENT = "Issue all that are ready", "Mark the batch sent"


def score_details(prefix=""):
    details = {
        "credit_bureau": "example credit bureau (fictional)",
        "score_date": in_days(-3),
        "key_factors": "Serious delinquency; Balances, on cards, are too high",
    }
    return {prefix + name: value for name, value in details.items()}


def approvals(user, count):
    return [approved(user, reference=f"LN-{number:03}") for number in range(1, count + 1)]


def printed_batch(user):
    """The client, the batch's address, and its PDF."""
    client = signed_in(user)
    address = Form(client, "/mail/", ISSUE).send().url
    return client, address, client.get(f"{address}to-send.pdf").content


def page_texts(pdf):
    return [" ".join(page.extract_text().split()) for page in PdfReader(BytesIO(pdf)).pages]
