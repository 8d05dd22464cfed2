"""Showing stored rows to people, on the compliance site and in the examiner file."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from django import template
from django.utils import timezone
from django.utils.html import escape, format_html, format_html_join
from django.utils.safestring import SafeString

from underwriting.cases.actions import ACTIONS
from underwriting.lending import money
from underwriting.lending.codes import in_words
from underwriting.lending.figures import FIGURES
from underwriting.lending.kinds import Kind
from underwriting.lending.offers import Offer
from underwriting.lending.policy import Policy
from underwriting.lending.rule_rows import standard_label
from underwriting.models import Review
from underwriting.policy import wording
from underwriting.policy.labels import LIMIT_LABELS
from underwriting.policy.rule_sentences import rules_in_words

MONEY = {"paid_off", *(name for name, figure in FIGURES.items() if figure.kind is Kind.MONEY)}

register = template.Library()
register.filter("dollars", money.dollars)
register.filter("label", in_words)


@register.filter
def rule_label(finding: Mapping[str, Any]) -> str:
    """As the underwriter read it. The first release stored only a standard rule's name."""
    return finding.get("label") or standard_label(finding["rule"])


@register.filter
def done(action: str) -> str:
    """A name that no action has, as after tampering, is shown as stored."""
    return ACTIONS[action].done if action in ACTIONS else action


@register.filter
def moment(value: datetime | None) -> str:
    return f"{timezone.localtime(value):%Y-%m-%d %H:%M:%S %Z}" if value else "–"


@register.filter
def shown(value: Any) -> SafeString:
    """Any stored value, JSON included, as escaped HTML."""
    if value is None or value in ("", [], {}):
        return escape("–")
    if isinstance(value, Mapping):
        pairs = ((in_words(name), shown(_typed(name, inner))) for name, inner in value.items())
        return format_html("<dl>{}</dl>", format_html_join("", "<dt>{}</dt><dd>{}</dd>", pairs))
    if isinstance(value, list | tuple):
        items = format_html_join("", "<li>{}</li>", ((shown(item),) for item in value))
        return format_html('<ul class="values">{}</ul>', items)
    return escape(_text(value))


def _typed(name: str, value: Any) -> Any:
    """JSON holds money and times as strings. Whatever does not parse is shown as stored."""
    with suppress(ArithmeticError, TypeError, ValueError):
        if name in MONEY:
            return money.dollars(Decimal(value))
        if name == "as_of":
            return moment(datetime.fromisoformat(value))
    return value


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, datetime):
        return moment(value)
    if isinstance(value, date):
        return value.isoformat()
    return f"{value:,}" if isinstance(value, Decimal) else str(value)


@register.filter
def offer(stored: Any) -> SafeString:
    with suppress(ValueError, KeyError):
        return escape(str(Offer.model_validate(stored)))
    return shown(stored)


@register.filter
def flagged(review: Review) -> Any:
    """The memo's figures that the decider was warned of."""
    with suppress(TypeError, KeyError):
        figures = (figure for figure in review.memo_figures if not figure["evidence"])
        return [review.memo[figure["start"] : figure["end"]] for figure in figures]
    return review.memo_figures


register.filter(wording.prices_too_dear)


@register.inclusion_tag("compliance/price_grid.html")
def price_grid(policy: Policy) -> dict[str, Any]:
    return {"grid": wording.price_grid(policy)}


@register.inclusion_tag("compliance/policy_tables.html")
def policy_tables(policy: Policy) -> dict[str, Any]:
    return {
        "settings": wording.settings_in_words(policy),
        "fields": wording.fields_in_words(policy).items(),
        "rules": rules_in_words(policy),
        "policy": policy,
        "headings": LIMIT_LABELS.values(),
        "purposes": [
            (purpose, wording.limits_in_words(limits).values())
            for purpose, limits in sorted(policy.limits.items())
        ],
    }
