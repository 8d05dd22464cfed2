"""Showing staff the text behind each stand-in.

A stand-in is copied into findings, memos, conditions and the queue as they are stored. Replacing it
in the finished page covers all of those, on the desk and in the admin site.
"""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.utils.html import escape

from reviews.access import CASE_READERS
from underwriting.models import User
from underwriting.record.own_texts import in_full, texts_behind

Handler = Callable[[HttpRequest], HttpResponse]


def show_own_texts(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        is_page = response.get("Content-Type", "").startswith("text/html")
        if is_page and b"[text " in response.content and _reads_cases(request):
            response.content = in_full(response.text, texts_behind(response.text), escape)
        return response

    return middleware


def _reads_cases(request: HttpRequest) -> bool:
    """Others could paste a stand-in from the change feed into a page that repeats it."""
    user = request.user
    return isinstance(user, User) and (user.has_role(*CASE_READERS) or user.is_superuser)
