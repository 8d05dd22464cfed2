"""The figures that a lender adds in its policy, and those that it may not add."""

import re
from typing import Literal

from underwriting.lending.evidence import LONGEST_OWN_TEXT, CreditReport
from underwriting.lending.figures import FIGURES
from underwriting.lending.kinds import LARGEST_NUMBER, Figure, Kind, Origin
from underwriting.lending.values import Value, Words

# A name or label is all that there is to go by, so this catches a slip and not a disguise.
_PROHIBITED = {
    "race, color or national origin": r"race|racial|colou?r|ethnic\w*|hispanic|latino|ancestry"
    r"|nationality|national origin|country of (?:origin|birth)",
    "religion": r"religio\w+|faith|church",
    "sex": r"sex|sexual|gender|(?:fe)?male|pregnan\w+|maternity|childbearing",
    "marital status": r"marital|(?:un)?married|marriage|divorced?|widow\w*|spouse|husband|wife",
    "public assistance": r"public assistance|welfare|food stamps|tanf|ssi",
    "disability": r"disab\w+|handicap\w*",
    "birth date": r"birth\w*|dob|born",
    "age": r"age|aged|years old|elderly",
    "name": r"(?:sur|first|last|full|nick)?name",
    "address": r"address|street|zip\w*|post(?:al)? ?code|census tract|neighbou?rhood",
    "taxpayer number": r"ssn|itin|social security n\w+",
}
# Phrases in which those words mean something else.
_INNOCENT = re.compile(
    r"\b(?:(?:account|credit|file|history|line|trade|tradeline|report|loan|business|vehicle|car"
    r"|property|home|email)s? age|age of (?:the )?(?:oldest|newest|credit|accounts?|vehicle)"
    r"|(?:employer|business|company|bank|branch|product|partner|dealer|campaign) name"
    r"|(?:months|years|time) at (?:current |this )?address)\b"
)
# A lender may ask whether these are so, but not what they are.
_INNOCENT_AS_YES_OR_NO = re.compile(
    r"\b(?:of (?:legal )?age|legal age|age of majority|aged? (?:18|19|21)|(?:18|19|21) years old"
    r"|(?:name|address|ssn) (?:is )?(?:verified|matches|match|confirmed))\b"
)


class OwnField(Value):
    kind: Literal["count", "number", "money", "yes_no", "text", "date"]
    label: Words

    def figure(self, name: str) -> Figure:
        kind = Kind(self.kind)
        return Figure(
            name,
            self.label,
            kind,
            Origin.OWN_FIELD,
            least=-LARGEST_NUMBER if kind is Kind.NUMBER else 0,
            most=int(LARGEST_NUMBER) if kind is Kind.COUNT else None,
            longest=LONGEST_OWN_TEXT,
            correctable=True,
            kept_from_model=kind in (Kind.TEXT, Kind.DATE),
        )


def refuse_prohibited_basis(name: str, label: str = "", *, is_yes_or_no: bool = False) -> None:
    for text in (name, label):
        words = _INNOCENT.sub("", " ".join(re.findall(r"[a-z]+|\d+", text.lower())))
        if is_yes_or_no:
            words = _INNOCENT_AS_YES_OR_NO.sub("", words)
        for basis, pattern in _PROHIBITED.items():
            if re.search(rf"\b(?:{pattern})\b", words):
                raise ValueError(f"“{text}” is about {basis}, a prohibited basis for a rule")


def check_field(name: str, field: OwnField) -> None:
    """Raises ValueError for a field that a lender may not have."""
    refuse_prohibited_basis(name, field.label, is_yes_or_no=field.kind == "yes_no")
    # Headers match whatever their punctuation, so names that differ only in that are one name.
    taken = {known.replace("_", "") for known in (*FIGURES, *CreditReport.model_fields)}
    if name.replace("_", "") in taken:
        raise ValueError("a figure or a part of a report already has this name; choose another")
