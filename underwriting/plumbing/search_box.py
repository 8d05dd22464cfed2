"""Keeping what is typed into a search box out of addresses, which proxies and browsers record.

The box posts its words. They come back encrypted in the `q` of an ordinary address, so paging,
reloading and the Back button work as they do for any link.
"""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.crypto import salted_hmac
from django.utils.http import urlencode

LONGEST_SEARCH = 200


def redirect_to_results(request: HttpRequest) -> HttpResponse:
    """Answers the box's POST with the same page, its filters and its hidden words in the query."""
    query = {
        name: value
        for name, value in request.POST.dict().items()
        if value and name not in ("csrfmiddlewaretoken", "guard", "q")
    }
    if words := request.POST.get("q", "").replace("\0", "").strip()[:LONGEST_SEARCH]:
        query["q"] = hidden(words)
    return redirect(f"{request.path}?{urlencode(query)}")


def hidden(words: str) -> str:
    return _cipher().encrypt(words.encode()).decode()


def words_in(q: str) -> str:
    """A link may also give its words plainly, as those that name a reference do."""
    try:
        return _cipher().decrypt(q.encode()).decode()
    except InvalidToken:
        return q.strip()


def _cipher() -> Fernet:
    return Fernet(urlsafe_b64encode(salted_hmac(__name__, "", algorithm="sha256").digest()))
