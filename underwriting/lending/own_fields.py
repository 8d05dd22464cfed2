"""The figures that a lender adds in its policy, and those that it may not add."""

import re
from typing import Literal

from underwriting.lending.evidence import CreditReport
from underwriting.lending.figures import FIGURES
from underwriting.lending.kinds import LARGEST_NUMBER, Figure, Kind, Origin
from underwriting.lending.values import Value, Words

# A lender's own field may not be about a prohibited basis. We have only its name and label to go
# by, so this catches a mistake but not a disguise. Each pattern is a whole word or phrase. It also
# matches in the plural, and joined to the words of `_BEFORE` and `_AFTER`, as in "applicantage" and
# "maritalstatus".
_PROHIBITED = {
    "race, color or national origin": r"race|racial|colou?r|ethnic\w*|hispanic|latin[oax]|ancestry"
    r"|african american|asian|caucasian|native american|minority|nationality|national ?origin"
    r"|country ?of ?(?:origin|birth)|(?:native|first|preferred) language",
    "religion": r"religio\w+|faith|church|creed|christian|catholic|jewish|muslim|hindu",
    "sex": r"sex|sexual\w*|(?:trans)?gender|(?:fe)?male|wom[ae]n|lgbt\w*|pregnan\w+|maternity"
    r"|childbearing",
    "marital status": r"marital|(?:un)?married|marriage|divorced?|widow\w*|spous(?:e|al)|husband"
    r"|wife|civil status|is single|single (?:parent|mother|father)",
    "public assistance": r"(?:public|government) ?assistance|welfare|food ?stamp|tanf|ssd?i|snap"
    r"|medicaid|section 8",
    "disability": r"disab\w+|handicap\w*",
    "birth date": r"birth\w*|\w+ofbirth|d ?o ?b|yob|born",
    "age": r"age|aged|years ?old|elderly|senior citizen|is senior",
    "name": r"(?:sur|first|middle|last|full|nick|maiden)?name",
    "address": r"address|addr|street|zip\w*|post(?:al)? ?code|census ?tract|neighbou?rhood",
    "taxpayer number": r"ssn|itin|social security n\w+",
}
_BEFORE = r"(?:(?:co)?(?:applicant|borrower)|customer|member|is)?"
_AFTER = r"(?:e?s|status|code|group|band|range|type|flag|years)?"

# Phrases in which those words mean something else.
_THINGS = (
    r"(?:account|acct|credit|file|history|line|trade|tradeline|report|loan|mortgage|card|debt"
    r"|lease|inquiry|delinquency|bankruptcy|collection|judgment|lien|relationship|membership"
    r"|employment|job|employer|business|company|bank|branch|product|program|plan|partner|dealer"
    r"|merchant|broker|lender|creditor|school|campaign|channel|vehicle|car|auto|boat|collateral"
    r"|equipment|property|home|roof|email|phone|device|domain|document|statement|stub|appraisal)s?"
)
_INNOCENT = re.compile(
    rf"\b(?:{_THINGS} (?:age|name)|(?:vehicle|car) colou?r"
    rf"|(?:age|name) of (?:the )?(?:(?:oldest|newest|latest) \w+|{_THINGS})"
    r"|(?:months|years|time) at (?:current |this |present )?address"
    r"|address (?:changes|tenure|months)|good faith|disability insurance)\b"
)
# A lender may ask whether these are so, but not what they are.
_OF_AGE = r"(?:18|19|21)"
_INNOCENT_AS_YES_OR_NO = re.compile(
    rf"\b(?:of (?:legal )?age|legal age|age of majority|{_OF_AGE} years (?:old|of age)"
    rf"|aged? (?:is )?(?:over |at least )?{_OF_AGE}|minimum age"
    r"|(?:name|address|ssn) (?:is )?(?:verified|(?:mis)?match(?:es)?|confirmed)"
    r"|(?:verified|proof of) address)\b"
)

# A field's values reach the change feed, so it may not hold something that identifies a person.
_IDENTIFIER = re.compile(
    r"^(?!(?:days|months|years|number of) ).*"
    r"\b(?:(?:e ?mail|(?:tele|cell)?phone|mobile|passport|licen[cs]e|iban|employee id)"
    r"|(?:account|acct|card|routing) (?=n))(?: ?(?:number|num|no))?$"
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
            longest=200,
            correctable=True,
            kept_from_model=kind in (Kind.TEXT, Kind.DATE),
        )


def refuse_prohibited_basis(name: str, label: str = "", *, is_yes_or_no: bool = False) -> None:
    for text in (name, label):
        words = _INNOCENT.sub("", _words(text))
        if is_yes_or_no:
            words = _INNOCENT_AS_YES_OR_NO.sub("", words)
        for basis, pattern in _PROHIBITED.items():
            if re.search(rf"\b{_BEFORE}(?:{pattern}){_AFTER}\b", words):
                raise ValueError(f"“{text}” is about {basis}, a prohibited basis for a rule")


def check_field(name: str, field: OwnField) -> None:
    """Raises ValueError for a field that a lender may not have."""
    refuse_prohibited_basis(name, field.label, is_yes_or_no=field.kind == "yes_no")
    for text in (name, field.label):
        if field.kind in ("text", "number", "count") and _IDENTIFIER.search(_words(text)):
            raise ValueError(f"“{text}” would identify a person, and analysts see its values")
    # Headers match whatever their punctuation, so names that differ only in that are one name.
    taken = {known.replace("_", "") for known in (*FIGURES, *CreditReport.model_fields)}
    if name.replace("_", "") in taken:
        raise ValueError("a figure or a part of a report already has this name; choose another")


def _words(text: str) -> str:
    return " ".join(re.findall(r"[a-z]+|\d+", text.lower()))
