"""Noticing when a quality reviewer is shown the case that they have yet to answer.

Their answer is then no longer blind. The queue, the mail, the reports and an applicant's other
cases all tell how a case ended, and all link to it. So looking for that link in each response
covers every such page, even one that is added later.
"""

import re
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.html import escape

from underwriting.compliance.quality.reviewing import has_looked, held_by
from underwriting.models import Case, EventKind, User
from underwriting.record.readings import log_reading

Handler = Callable[[HttpRequest], HttpResponse]
_EVIDENCE = r"documents/\d+/pages/|credit/\d+/original/"  # the review's own page links to these


def record_glimpses(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        is_read = response.get("Content-Type", "").startswith(("text/html", "text/csv"))
        if is_read and response.status_code == 200:
            user = request.user
            if isinstance(user, User) and user.holds_quality_review:
                _record(user, response)
        return response

    return middleware


def _record(user: User, response: HttpResponse) -> None:
    review = held_by(user)
    if review and _may_show(response, review.case) and not has_looked(user, review):
        reason = "On a page or in a download, before answering its quality review."
        log_reading(review.case_id, EventKind.VIEWED, actor=user.username, reason=reason)


def _may_show(response: HttpResponse, case: Case) -> bool:
    if response.streaming:  # a report's download, which cannot be searched before it is sent
        return True
    link = re.escape(escape(reverse("case", args=[case.reference])))
    return bool(re.search(f"{case.id}|{link}(?!{_EVIDENCE})", response.text))
