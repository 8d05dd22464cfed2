"""Stored codes, such as purposes and actions, as people read them."""


def in_words(code: str) -> str:
    """`debt_consolidation` is "Debt consolidation", and `current_dti` is "Current DTI"."""
    text = " ".join("DTI" if word == "dti" else word for word in code.split("_"))
    return text[:1].upper() + text[1:]
