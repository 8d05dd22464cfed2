"""Stored codes, such as purposes and actions, as people read them."""

_INITIALS = {"apr", "dti", "ssn"}


def in_words(code: str) -> str:
    """`debt_consolidation` is "Debt consolidation", and `current_dti` is "Current DTI"."""
    text = " ".join(word.upper() if word in _INITIALS else word for word in code.split("_"))
    return text[:1].upper() + text[1:]


def in_sentence(text: str) -> str:
    """A label as it reads within a sentence: "debt to income", but still "APR" and "NY"."""
    return text if text[1:2].isupper() else text[:1].lower() + text[1:]
