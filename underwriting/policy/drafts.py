"""Drafting a policy, and having a second person publish it."""

from datetime import datetime

from django.db import transaction
from django.utils import timezone

from underwriting.lending.policy import Policy
from underwriting.models import DraftState, EventKind, PolicyDraft, PolicyVersion, User
from underwriting.policy.versions import (
    InvalidPolicy,
    check_reasons,
    lock_versions,
    publish,
    published_in_force,
    scheduled,
)
from underwriting.record.chain import log_installation_event

SECOND_PERSON = "You worked on this draft, so a second person must publish it."


class DraftRefused(Exception):
    pass


@transaction.atomic
def begin_draft(user: User, policy: Policy, note: str, base: PolicyVersion | None) -> PolicyDraft:
    return _write(PolicyDraft(base=base), user, policy, note)


@transaction.atomic
def edit_draft(draft_id: int, user: User, policy: Policy, note: str, *, revision: int) -> None:
    """Saving it unchanged does not make someone an editor."""
    draft = _lock(draft_id, revision)
    if (draft.policy, draft.note) != (policy, note):
        _write(draft, user, policy, note)


@transaction.atomic
def discard_draft(draft_id: int, user: User, *, revision: int) -> None:
    draft = _lock(draft_id, revision)
    draft.state = DraftState.DISCARDED
    draft.save()
    reason = f"Discarded draft {draft.pk}."
    log_installation_event(
        EventKind.POLICY_DRAFTED, actor=user.username, reason=reason, data={"draft": draft.pk}
    )


def standing() -> str:
    """The numbers of the versions in force and scheduled, as one string.

    The publishing form carries it, so that we can tell if they changed while it was open.
    """
    return " ".join(str(found.number) for found in (published_in_force(), *scheduled()) if found)


@transaction.atomic
def publish_draft(
    draft_id: int,
    user: User,
    *,
    revision: int,
    seen_standing: str,
    effective_at: datetime | None = None,
    applies_to_open_cases: bool = False,
) -> PolicyVersion:
    draft = _lock(draft_id, revision)
    if user.username in draft.editors:
        raise DraftRefused(SECOND_PERSON)
    try:
        check_reasons(draft.policy)
    except InvalidPolicy as fault:
        raise DraftRefused(f"{fault}.") from fault
    lock_versions()
    if seen_standing != standing():
        raise DraftRefused("The published policy changed while you were reading. Look again.")
    version = publish(
        draft.policy,
        source=f"Draft {draft.pk}",
        author=", ".join(draft.editors),
        published_by=user.username,
        note=draft.note,
        effective_at=effective_at,
        applies_to_open_cases=applies_to_open_cases,
    )
    draft.state, draft.published_as = DraftState.PUBLISHED, version
    draft.save()
    return version


def _lock(draft_id: int, revision: int) -> PolicyDraft:
    draft = PolicyDraft.objects.select_for_update().get(pk=draft_id)
    if not draft.is_open:
        raise DraftRefused(f"This draft has already been {draft.state}.")
    if draft.revision != revision:
        raise DraftRefused("The draft was edited while you had it open. Look at it again.")
    return draft


def _write(draft: PolicyDraft, user: User, policy: Policy, note: str) -> PolicyDraft:
    draft.content, draft.note, draft.edited_at = policy.as_json(), note, timezone.now()
    draft.editors = sorted({*draft.editors, user.username})
    draft.revision += 1
    draft.save()
    data = {"draft": draft.pk, "revision": draft.revision, "content": draft.content}
    log_installation_event(EventKind.POLICY_DRAFTED, actor=user.username, reason=note, data=data)
    return draft
