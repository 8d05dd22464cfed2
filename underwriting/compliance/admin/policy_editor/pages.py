"""The editor's views. Each saves a whole, valid policy as the draft's next revision."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from underwriting.compliance.admin.base import site, staff_member
from underwriting.compliance.admin.policy_editor.limits import LimitsPart
from underwriting.compliance.admin.policy_editor.own_fields import FieldsPart
from underwriting.compliance.admin.policy_editor.parts import Part, RevisionForm
from underwriting.compliance.admin.policy_editor.prices import PricesPart
from underwriting.compliance.admin.policy_editor.rules import RulePart
from underwriting.lending.policy import AS_STORED, Policy
from underwriting.lending.rule_rows import STANDARD_RULES
from underwriting.models import PolicyDraft, PolicyVersion
from underwriting.policy import drafts
from underwriting.policy.rule_sentences import rule_in_words, rules_in_words
from underwriting.policy.versions import published_in_force

REVIEW = "admin:underwriting_policydraft_change"
# A draft's pages, by the names of their addresses.
TABS = {
    "admin:edit_draft": "Limits and settings",
    "admin:fields_draft": "Fields",
    "admin:rules_draft": "Rules",
    "admin:prices_draft": "Prices",
    REVIEW: "Review and publish",
}


class StartForm(forms.Form):
    copy = forms.ModelChoiceField(PolicyVersion.objects.all(), required=False)
    base = forms.ModelChoiceField(PolicyVersion.objects.all(), required=False)


class SwitchForm(RevisionForm):
    """Each is the name of a rule."""

    on = forms.CharField(required=False)
    off = forms.CharField(required=False)
    remove = forms.CharField(required=False)


def new_draft(request: HttpRequest) -> HttpResponse:
    start = StartForm(request.GET.dict() | {"base": request.POST.get("base")})
    if not start.is_valid():
        raise Http404
    # Once posted, the version that was being edited, though another may be in force by now.
    base = start.cleaned_data["base"] if request.POST else published_in_force()
    source = start.cleaned_data["copy"] or base
    part = LimitsPart(request.POST or None, source.policy if source else None, base=base)
    if policy := part.policy():
        given = part.form.cleaned_data
        draft = drafts.begin_draft(staff_member(request), policy, given["note"], given["base"])
        return _onward(request, draft)
    title = f"New draft from version {source.number}" if source else "Draft the first policy"
    return _page(request, part.template, title, part=part, tab="admin:edit_draft")


def edit_limits(request: HttpRequest, draft_id: int) -> HttpResponse:
    draft = get_object_or_404(PolicyDraft, pk=draft_id)
    part = LimitsPart(request.POST or None, draft.policy, note=draft.note, revision=draft.revision)
    return _onward(request, draft) if _save(request, draft, part) else _show(request, draft, part)


def edit_fields(request: HttpRequest, draft_id: int) -> HttpResponse:
    draft = get_object_or_404(PolicyDraft, pk=draft_id)
    part = FieldsPart(request.POST or None, draft.policy, revision=draft.revision)
    return _onward(request, draft) if _save(request, draft, part) else _show(request, draft, part)


def edit_prices(request: HttpRequest, draft_id: int) -> HttpResponse:
    draft = get_object_or_404(PolicyDraft, pk=draft_id)
    part = PricesPart(request.POST or None, draft.policy, revision=draft.revision)
    return _onward(request, draft) if _save(request, draft, part) else _show(request, draft, part)


def edit_rules(request: HttpRequest, draft_id: int) -> HttpResponse:
    """`?rule=name` opens that rule in its place in the list, and `?rule=` a new one."""
    draft = get_object_or_404(PolicyDraft, pk=draft_id)
    policy, name, part = draft.policy, (request.POST or request.GET).get("rule"), None
    if name and name not in policy.rules:
        messages.error(request, "That rule is no longer in the draft.")
        return redirect("admin:rules_draft", draft.pk)
    if name is not None:
        part = RulePart(request.POST or None, policy, name, revision=draft.revision)
        if _save(request, draft, part):
            return _onward(request, draft, otherwise=_address_of_rule(draft, part.name))
    in_force = published_in_force()
    published = in_force.policy.rules if in_force else STANDARD_RULES
    rules = rules_in_words(policy)
    return _page(
        request,
        RulePart.template,
        str(draft),
        draft=draft,
        part=part,
        opened=name,
        own=[rule for rule in rules if rule.name not in STANDARD_RULES],
        standard=[rule for rule in rules if rule.name in STANDARD_RULES],
        published=published,
        changed={rule.name for rule in rules if rule.row != published.get(rule.name)},
    )


@require_POST
def switch_rule(request: HttpRequest, draft_id: int) -> HttpResponse:
    """Switches a rule on or off, or removes one of the lender's own."""
    draft, form = get_object_or_404(PolicyDraft, pk=draft_id), SwitchForm(request.POST)
    given, rules = form.cleaned_data if form.is_valid() else {}, dict(draft.policy.rules)
    name = given.get("on") or given.get("off") or given.get("remove")
    if name not in rules or given["remove"] in STANDARD_RULES:
        messages.error(request, "Not saved. That rule is no longer in the draft.")
        return redirect("admin:rules_draft", draft.pk)
    if given["remove"]:
        del rules[name]
    else:
        rules[name] = rules[name].model_copy(update={"off": bool(given["off"])})
    policy = Policy.model_validate(draft.content | {"rules": rules}, context=AS_STORED)
    try:
        user = staff_member(request)
        drafts.edit_draft(draft.pk, user, policy, draft.note, revision=given["revision"])
    except drafts.DraftRefused as refusal:
        messages.error(request, f"Not saved. {refusal}")
        return redirect("admin:rules_draft", draft.pk)
    if given["remove"]:
        messages.success(request, f"Removed: {rule_in_words(draft.policy, name)}")
    return redirect(_address_of_rule(draft, name))


def _save(request: HttpRequest, draft: PolicyDraft, part: Part) -> bool:
    if not (policy := part.policy()):
        return False
    given = part.form.cleaned_data
    note = given.get("note", draft.note)
    try:
        drafts.edit_draft(draft.pk, staff_member(request), policy, note, revision=given["revision"])
    except drafts.DraftRefused as refusal:
        part.form.add_error(None, str(refusal))
        return False
    return True


def _onward(request: HttpRequest, draft: PolicyDraft, otherwise: str = "") -> HttpResponse:
    """A tab saves the page that it leaves, and names the page to go to."""
    if (tab := request.POST.get("then", "")) in TABS:
        return redirect(tab, draft.pk)
    return redirect(otherwise or reverse(REVIEW, args=[draft.pk]))


def _address_of_rule(draft: PolicyDraft, name: str) -> str:
    return f"{reverse('admin:rules_draft', args=[draft.pk])}#rule-{name}"


def _show(request: HttpRequest, draft: PolicyDraft, part: Part) -> HttpResponse:
    return _page(request, part.template, str(draft), draft=draft, part=part)


def _page(request: HttpRequest, template: str, title: str, **context: Any) -> HttpResponse:
    assert request.resolver_match
    context.setdefault("tab", request.resolver_match.view_name)
    from_table = settings.POLICY_FROM_TABLE
    opts = PolicyDraft._meta
    return site.page(
        request, template, title, opts=opts, tabs=TABS, from_table=from_table, **context
    )
