"""Telling what a bureau's alert is about. Bureaus use categories, plain words, or both."""

import re

from underwriting.lending.credit_lines import AlertKind

_CATEGORIES = {
    "FACTAActiveDuty": AlertKind.FRAUD,  # it too demands that identity be verified
    "FACTAFraudVictimInitial": AlertKind.FRAUD,
    "FACTAFraudVictimExtended": AlertKind.FRAUD,
    "FraudVictim": AlertKind.FRAUD,
    "FACTAAddressDiscrepancy": AlertKind.ADDRESS,
    "DeathClaim": AlertKind.DECEASED,
}
_WORDS = {
    AlertKind.FRAUD: r"FRAUD (ALERT|VICTIM)|VICTIM OF|(SECURITY|ACTIVE DUTY|INITIAL|EXTENDED) ALERT"
    r"|ID(ENTITY)? THEFT|FRAUDULENT APPLICATIONS|DO NOT (EXTEND|GRANT|ISSUE) (ANY )?CREDIT",
    AlertKind.DECEASED: r"DECEASED|DEATH (CLAIM|BENEFIT|MASTER)",
    AlertKind.ADDRESS: r"ADDRESS (DISCREPANCY|MISMATCH)",
    AlertKind.OFAC: r"OFAC\b.*\b(MATCH|HIT)|\b(MATCH|HIT).*\bOFAC\b",
    AlertKind.MILITARY: r"\b(MLA|MILITARY LENDING)\b.*\b(COVERED|MATCH)",
}
# A product that the lender has not bought is named in a remark too. Only these exact denials
# count, since a real alert may well say "do not extend credit".
_DENIAL = re.compile(
    r"NOT (RETURNED|AUTHORIZED FOR|(REPORTED (AS )?)?DECEASED|(AN? )?(MLA )?COVERED)"
    r"|NON-?COVERED"
    r"|\bNO (\w+ ){0,2}(MATCH|HIT|ALERT|DISCREPANCY|RECORD)|DOES NOT MATCH OFAC|: CLEAR\b"
)


def kinds_of(category: str, words: str) -> list[AlertKind]:
    """One message may raise several alerts, and a denial speaks only for its own sentence."""
    sentences = re.split(r"[.;] ", words[:2000].upper())
    said = " ".join(sentence for sentence in sentences if not _DENIAL.search(sentence))
    named = _CATEGORIES.get(category)
    kinds = [kind for kind, pattern in _WORDS.items() if kind is named or re.search(pattern, said)]
    return kinds or [AlertKind.OTHER]
