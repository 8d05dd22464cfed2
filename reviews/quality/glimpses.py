"""Noticing which cases a page shows to someone who may be given one of them for quality control.

The queue, the mail, the reports and an applicant's other cases all tell how a case ended, and all
link to it. So looking for those links in each response covers every such page, even one that is
added later.
"""

import re
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

from underwriting.compliance.quality.glimpses import note_glimpses
from underwriting.intake.values import RESERVED_REFERENCES
from underwriting.models import case_id_for

Handler = Callable[[HttpRequest], HttpResponse]

# A review's own page links to the case's documents and credit report, which give nothing away.
_LINK = re.compile(r"/cases/([\w.-]+)/(?!documents/\d+/pages/|credit/\d+/original/)")
_CASE_ID = re.compile(r"[0-9a-f]{24}")  # with which the ids of its rows begin too
_LINK_BY_ID = ("/admin/", "/operations/")
_OPENED_CASE = ("case", "poll", "command")  # the audit trail has who opened it


def record_glimpses(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        is_page = response.get("Content-Type", "").startswith("text/html")
        if is_page and response.status_code < 500 and request.user.is_authenticated:
            note_glimpses(request.user.get_username(), _cases_shown(request, response.text))
        return response

    return middleware


def _cases_shown(request: HttpRequest, page: str) -> set[str]:
    if not (view := request.resolver_match):
        return set()
    references = set(_LINK.findall(page)) - RESERVED_REFERENCES
    if view.view_name in _OPENED_CASE:
        references.discard(view.kwargs["reference"])
    ids = _CASE_ID.findall(page) if request.path_info.startswith(_LINK_BY_ID) else ()
    return {*map(case_id_for, references), *ids}
