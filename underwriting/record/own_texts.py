"""Storing and reading the texts behind stand-ins. `lending.own_text` says which get one."""

from collections.abc import Callable

from underwriting.lending.facts import Facts
from underwriting.lending.own_text import STAND_IN, Texts, put_back
from underwriting.lending.policy import Policy
from underwriting.models import EventKind, OwnText
from underwriting.plumbing.prepared import execute
from underwriting.record import rows
from underwriting.record.casefile import CaseFile


def rows_for(case_id: str, texts: Texts) -> list[OwnText]:
    return [OwnText(id=key, case_id=case_id, text=text) for key, text in texts.items()]


def keep_texts(file: CaseFile, texts: Texts) -> None:
    """They are stored at once, because the case may be assessed before the file is saved."""
    if texts and (added := rows.insert_new(kept := rows_for(file.case.id, texts))):
        file.log(EventKind.TEXT_KEPT, covers=[row for row in kept if row.id in added])


def texts_behind(content: str) -> Texts:
    """Those of every stand-in in a page, or in stored JSON. With none, it makes no query."""
    keys = list(set(STAND_IN.findall(content)))
    return dict(execute("SELECT id, text FROM own_texts WHERE id = ANY (%s)", keys)) if keys else {}


def in_full(content: str, texts: Texts, quote: Callable[[str], str] = str) -> str:
    """For a reader who may see the applicant."""
    return STAND_IN.sub(lambda found: quote(texts.get(found[1], found[0])), content)


def facts_under(policy: Policy, facts: Facts) -> Facts:
    """As this policy must weigh them."""
    fields = [own.fields for own in (facts, *(facts.each or ())) if own.fields]
    return put_back(facts, texts_behind(str(fields)), policy) if fields else facts
