"""Keeping the text in a lender's own fields from analysts, unless it plainly names nobody.

Such a field may hold anyone's name or number. So a case's figures get a stand-in, such as
`[text 3f9a1c2b7d10e845a6c0]`, and the text itself is kept apart under the stand-in's key.
"""

import hmac
import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from underwriting.lending.evidence import Figures
from underwriting.lending.kinds import Kind
from underwriting.lending.masking import Mask
from underwriting.lending.policy import Policy

F = TypeVar("F", bound=Figures)
Texts = Mapping[str, str]  # by their stand-ins' keys

STAND_IN = re.compile(r"\[text ([0-9a-f]{20})\]")
_SHORT_CODE = re.compile(r"[A-Z]{1,4}[-_]?\d{1,4}[A-Z]?|\d{1,3}")  # such as B2 or DLR-0042


def set_aside(figures: F, mask: Mask, secret: str, policy: Policy | None) -> tuple[F, Texts]:
    """The figures with stand-ins, and the texts that those replace.

    `secret` is the case's own. It gives a text the same key each time, and stops an analyst from
    finding the text by trying likely ones.
    """
    texts = {}

    def screened(name: str, text: str) -> str:
        if _is_of_the_policy(policy, name, text) or _names_nobody(text, mask):
            return text
        key = hmac.new(secret.encode(), text.encode(), "sha256").hexdigest()[:20]
        texts[key] = text
        return f"[text {key}]"

    return _with_each_text(figures, screened), texts


def put_back(figures: F, texts: Texts, policy: Policy) -> F:
    """With the texts that this policy's rules could tell apart, so that they weigh the real value.

    Any other text matches nothing in a rule, and nor does its stand-in.
    """

    def weighed(name: str, given: str) -> str | None:
        if not (stand_in := STAND_IN.fullmatch(given)):
            return given
        text = texts.get(stand_in[1])  # It is unknown if it has been lost.
        return text if text is None or _is_of_the_policy(policy, name, text) else given

    return _with_each_text(figures, weighed)


def _is_of_the_policy(policy: Policy | None, name: str, text: str) -> bool:
    """Whether a rule lists this text, or it is only how JSON holds a date or a decimal."""
    if policy is None or name not in policy.fields:
        return False
    if (figure := policy.figures[name]).kind is not Kind.TEXT:
        return figure.read(text) is not None
    return text.casefold() in policy.listed_texts[name]


def _names_nobody(text: str, mask: Mask) -> bool:
    """Any other digits could be a house number, a birth date or an account."""
    if _SHORT_CODE.fullmatch(text):
        return mask(text) == text
    return not any(map(str.isdigit, text)) and mask.prose(text) == text


def _with_each_text(figures: F, change: Callable[[str, str], str | None]) -> F:
    changes: dict[str, Any] = {}
    if figures.fields:
        values = {
            name: change(name, value) if isinstance(value, str) else value
            for name, value in figures.fields.items()
        }
        changes["fields"] = {name: it for name, it in values.items() if it is not None}
    if each := vars(figures).get("each"):  # two applicants' own
        changes["each"] = tuple(_with_each_text(own, change) for own in each)
    return figures.model_copy(update=changes) if changes else figures
