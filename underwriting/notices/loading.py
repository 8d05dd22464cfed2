"""Reading what many drafts need in a few statements, where each would otherwise make its own."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from underwriting.models import (
    Applicant,
    Case,
    Decision,
    NoticeFacts,
    PolicyVersion,
    Review,
    ToolCall,
)
from underwriting.notices.draft import Draft, owed_to
from underwriting.plumbing.prepared import rows_among, rows_by_key


def drafts_owed_by(cases: Sequence[Case]) -> list[Draft]:
    """One for each applicant who is owed a notice, in the order of the cases."""
    drafts = [Draft(case, position) for case in cases for position in owed_to(case)]
    ids = {draft.case.id for draft in drafts}
    applicants = {(it.case_id, it.position): it for it in rows_among(Applicant, "case_id", ids)}
    entries = defaultdict(list)
    for entry in rows_among(NoticeFacts, "case_id", ids):
        entries[entry.case_id, entry.applicant].append(entry)
    decisions = _decisions_of([draft.case for draft in drafts])
    for draft in drafts:
        whose = draft.case.id, draft.position
        draft.applicant, draft.entries = applicants[whose], entries[whose]
        draft.decision = decisions[draft.case.id]
        draft.decision.case = draft.case
        draft.directory = drafts[0].directory
    disclosing = (it.decision.review for it in drafts if it.is_adverse or it.is_priced_by_risk)
    _add_evidence([review for review in disclosing if review])
    return drafts


def _decisions_of(cases: Collection[Case]) -> dict[str, Decision]:
    """By case id, each with its review and that review's policy."""
    found = rows_among(Decision, "id", {Decision.id_for(it.id, it.round) for it in cases})
    wanted = {decision.review_id for decision in found}
    reviews = rows_by_key(Review, wanted, without=("memo", "memo_figures", "nearest_offer"))
    versions = rows_by_key(PolicyVersion, {it.policy_version_id for it in reviews.values()})
    for decision in found:
        if review := reviews.get(decision.review_id):
            decision.review, review.policy_version = review, versions[review.policy_version_id]
    return {decision.case_id: decision for decision in found}


def _add_evidence(reviews: Collection[Review]) -> None:
    wanted = {id for review in reviews for id in (review.policy_call_id, *review.evidence.values())}
    calls = rows_by_key(ToolCall, wanted)
    for review in reviews:
        review.policy_call = calls[review.policy_call_id]
        review.evidence_calls = {tool: calls[id] for tool, id in review.evidence.items()}
