"""The guard on every form that writes: it undoes nothing unseen, and sent twice it acts once.

A form needs one tag, and its view needs nothing:

    {{ guard() }}                 adds something
    {{ guard(row) }}              changes a row, and is refused if the row has changed
    {{ guard(case, "notice") }}   changes part of a case, and is refused if that part has changed
    {{ guard(repeatable=true) }}  its view sees to both itself, as that of a command does

The tag writes a `Stamp` into the form. `GuardForms` checks it and runs the view in one
transaction. A request without a stamp comes from no page, so it goes straight to its view.
"""

import json
from base64 import urlsafe_b64encode
from collections.abc import Callable
from datetime import timedelta
from http import HTTPStatus
from typing import Any, Self
from uuid import uuid4

from cryptography.fernet import Fernet
from django import template
from django.apps import apps
from django.contrib import messages
from django.core import signing
from django.db import transaction
from django.db.models import Model
from django.forms.models import model_to_dict
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.deprecation import MiddlewareMixin
from django.utils.html import format_html
from django_htmx.middleware import HtmxDetails

from underwriting.cases.ownership import HANDOVERS
from underwriting.lending.values import Value
from underwriting.models import Case, EventKind
from underwriting.site.models import SentForm
from underwriting.site.posted import CSRF_FIELD, STAMP_FIELD, posted_fields, typed_fields

# The parts of a case that a form may change, and the events that tell of a change to each.
CASE_PARTS = {
    "owner": HANDOVERS,
    "applicant": (EventKind.APPLICANT_CORRECTED,),
    "notice": (
        EventKind.NOTICE_FACTS_ENTERED,
        EventKind.NOTICE_ISSUED,
        EventKind.NOTICE_SENT,
        EventKind.APPLICANT_CORRECTED,
        EventKind.ITEMS_CORRECTED,
    ),
}
# What no guarded form shows or changes. A person's signing in must not refuse a change of role.
UNWATCHED = ("last_login", "password", "groups", "user_permissions")
ANSWERS_KEPT = timedelta(days=7)

register = template.Library()


class Stamp(Value):
    """Who was given a form, on which page, and what they saw there. It travels signed."""

    drawn: str  # random, so that the same words sent from a new form are a new request
    user: str
    page: str
    repeatable: bool = False
    model: str = ""
    pk: str = ""
    part: str = ""
    seen: str = ""  # a row's digest, or the number of a case's last event

    @classmethod
    def sent_with(cls, request: HttpRequest) -> Self | None:
        try:
            return cls(**signing.loads(request.POST.get(STAMP_FIELD, ""), salt=__name__))
        except signing.BadSignature:
            return None

    def change_since(self) -> str:
        """Locks what the form would change, and says what has happened to it, if anything."""
        if not self.model:
            return ""
        rows = apps.get_model(self.model)._default_manager
        row = rows.select_for_update(no_key=True).filter(pk=self.pk).first()
        if not isinstance(row, Case):
            changed = _digest_of_row(row) != self.seen
            return f"“{row}” was changed after you opened the page." if changed else ""
        later = row.events.filter(kind__in=CASE_PARTS[self.part], number__gt=self.seen)
        if not (event := later.order_by("number").last()):
            return ""
        return (
            f"{event.actor} changed case {row} at {timezone.localtime(event.at):%H:%M %Z}, "
            f"after you opened the page: {event.get_kind_display().lower()}."
        )


@register.simple_tag(takes_context=True)
def guard(
    context: Any, row: Model | None = None, part: str = "", *, repeatable: bool = False
) -> str:
    """The admin site's templates are Django's own, so there it is written `{% guard row %}`."""
    request, subject = context["request"], {}
    if row and row.pk:
        seen = str(row.event_count) if isinstance(row, Case) else _digest_of_row(row)
        subject = {"model": row._meta.label, "pk": str(row.pk), "part": part, "seen": seen}
    stamp = Stamp(
        drawn=uuid4().hex,
        user=request.user.get_username(),
        page=page_of(request),
        repeatable=repeatable,
        **subject,
    )
    signed = signing.dumps(stamp.model_dump(exclude_defaults=True), salt=__name__)
    return format_html('<input type="hidden" name="{}" value="{}">', STAMP_FIELD, signed)


class GuardForms(MiddlewareMixin):
    """Runs the view itself, so it must be the last middleware with a `process_view`."""

    def process_view(
        self, request: HttpRequest, view: Callable[..., HttpResponse], args: Any, kwargs: Any
    ) -> HttpResponse | None:
        if request.method != "POST" or STAMP_FIELD not in request.POST:
            return None
        if not (stamp := Stamp.sent_with(request)):
            return _conflict(request, "The form is damaged or too old.", page="/")
        if stamp.repeatable:
            return None
        key, cipher = _key_and_cipher(request)
        with transaction.atomic():
            # On a double click both requests have the same key, so the second waits here until the
            # first has committed.
            sent, is_first = SentForm.objects.get_or_create(key=key)
            if not is_first:
                return _same_answer(request, cipher.decrypt(sent.answer))
            change, errors_before = stamp.change_since(), _error_count(request)
            answer = (
                _conflict(request, change, stamp.page) if change else view(request, *args, **kwargs)
            )
            if _was_carried_out(request, answer, errors_before):
                sent.answer = cipher.encrypt(_packed(answer)).decode()
                sent.save()
            else:
                sent.delete()
            return answer


def forget_old_answers(**_: Any) -> None:
    SentForm.objects.filter(sent_at__lt=timezone.now() - ANSWERS_KEPT).delete()


def page_of(request: HttpRequest) -> str:
    """The page to come back to. A fragment's address, or a form's target, is no place to land."""
    if htmx := HtmxDetails(request):
        return htmx.current_url_abs_path or "/"
    if request.method == "POST":
        return stamp.page if (stamp := Stamp.sent_with(request)) else "/"
    return request.get_full_path()


def _was_carried_out(request: HttpRequest, answer: HttpResponse, errors_before: int) -> bool:
    """A view that refuses a form shows it again, or redirects with an error message."""
    success = HTTPStatus.OK if HtmxDetails(request) else HTTPStatus.FOUND
    return answer.status_code == success and _error_count(request) <= errors_before


def _error_count(request: HttpRequest) -> int:
    waiting: Any = messages.get_messages(request)
    were_shown = waiting.used
    count = sum(message.level >= messages.ERROR for message in waiting)
    waiting.used = were_shown  # looking at them does not show them
    return count


def _packed(answer: HttpResponse) -> bytes:
    head = json.dumps({"status": answer.status_code, "headers": dict(answer.headers)})
    return head.encode() + b"\n" + answer.content


def _same_answer(request: HttpRequest, packed: bytes) -> HttpResponse:
    if not HtmxDetails(request):
        # The browser dropped the first answer, and with it any message of success.
        messages.success(request, "Done. It was sent twice, and carried out once.")
    head, _, body = packed.partition(b"\n")
    return HttpResponse(body, **json.loads(head))


def _conflict(request: HttpRequest, change: str, page: str) -> HttpResponse:
    context = {"change": change, "page": page, "typed": typed_fields(posted_fields(request))}
    return render(request, "shell/conflict.html", context, status=HTTPStatus.CONFLICT)


def _digest_of_row(row: Model | None) -> str:
    if row is None or row._state.adding:
        return ""
    return _digest(model_to_dict(row, exclude=UNWATCHED))[:16].hex()


def _key_and_cipher(request: HttpRequest) -> tuple[str, Fernet]:
    """Under which key a form's answer is stored, and how it is encrypted.

    An answer may name a case, and outlive its purge. So only the same request can decrypt it.
    """
    fields = sorted(field for field in request.POST.lists() if field[0] != CSRF_FIELD)
    sent = [request.user.get_username(), request.path, fields]
    return _digest(sent)[:16].hex(), Fernet(urlsafe_b64encode(_digest(["answer", sent])))


def _digest(content: Any) -> bytes:
    text = json.dumps(content, sort_keys=True, default=str)
    return salted_hmac(__name__, text, algorithm="sha256").digest()
