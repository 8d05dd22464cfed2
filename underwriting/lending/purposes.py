"""The ordinary words for what a loan is for."""

_WORDS = """
a and auto baby bill bills boat business buy camper car card care child college consolidation
credit debt dental down education emergency energy engagement equipment expense expenses family farm
for funeral furniture garden green holiday home horse house improvement land law legal loan
major marine medical motorcycle move moving new of other payment personal pet pool purchase
refinance renewable rent repair ring roof rv school small solar tax taxes to travel truck used
vacation van vehicle wedding
"""
_ORDINARY = frozenset(_WORDS.split())


def is_ordinary(purpose: str) -> bool:
    """Whether anyone might give this purpose, so that it says nothing of who did."""
    return set(purpose.split("_")) <= _ORDINARY
