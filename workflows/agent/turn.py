"""The model's turn: a bounded tool loop, taken one step at a time from the stored messages."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from django.conf import settings

from underwriting.assessment import Advice, Checked
from underwriting.casefile import CaseFile
from underwriting.evidence import latest_evidence
from underwriting.lending.findings import PolicyCheck
from underwriting.lending.rules import assess
from underwriting.models import MemoSource, Speaker, Tool
from workflows.agent import prompt, tools
from workflows.agent.guards import guarded_advice
from workflows.agent.transcript import Transcript
from workflows.messages import MODEL, Call, CallResult

MOST_MODEL_CALLS = 6
MOST_UNUSABLE_REPLIES = 2
FORGED = "The model passed its tools arguments that they do not take; these were ignored."


@dataclass(frozen=True)
class Refresh:
    """Evidence to gather again before the turn goes on."""

    tool: Tool


class Turn:
    def __init__(
        self, file: CaseFile, checked: Checked, failures: Mapping[str, CallResult]
    ) -> None:
        self.file, self.checked, self.failures = file, checked, failures
        self.transcript = Transcript(file)

    def next_step(self) -> Call | Refresh | Advice:
        transcript = self.transcript
        if not transcript.messages:
            self._open()
        if not transcript.awaits_the_model and (step := self._answer()):
            return step
        if failed := self.failures.get(transcript.next_reply_id):
            return self._fall_back(f"The model was not available: {failed.failure}.")
        return Call(case_id=self.file.case.id, kind=MODEL, id=transcript.next_reply_id)

    def _open(self) -> None:
        self.transcript.add(
            Speaker.SYSTEM,
            prompt.INSTRUCTIONS,
            model=settings.MODEL_NAME,
            prompt_version=prompt.PROMPT_VERSION,
            tools=tools.SCHEMAS,
        )
        self.transcript.add(Speaker.USER, prompt.describe_case(self.file, self.checked))

    def _answer(self) -> Refresh | Advice | None:
        """Acts on the last reply. With None, the model has been given something to reply to."""
        replies = self.transcript.replies
        if replies[-1].refused:
            return self._fall_back("The model refused to advise.")
        calls_left = MOST_MODEL_CALLS - len(replies)
        try:
            request = tools.request_in(replies[-1])
        except tools.Unusable as why:
            if (
                not calls_left
                or len(self.transcript.noted("unusable")) + 1 >= MOST_UNUSABLE_REPLIES
            ):
                return self._fall_back(f"The model's reply could not be used: {why}.")
            again = f"Your reply could not be used: {why}. Call {tools.Submit.name}."
            self.transcript.add(Speaker.USER, again, unusable=str(why))
            return None
        if isinstance(request, tools.Submit):
            return self._finish(self._guard(request))
        if not calls_left:
            return self._fall_back(
                f"The model gave no recommendation in {MOST_MODEL_CALLS} replies."
            )
        if isinstance(request, tools.RefreshEvidence) and self._can_refresh(request.tool):
            return Refresh(request.tool)
        last_call = f"\nYour next call must be {tools.Submit.name}." if calls_left == 1 else ""
        self.transcript.add(Speaker.TOOL, self._run(request) + last_call, tool=request.name)
        return None

    def _can_refresh(self, tool: Tool) -> bool:
        case, have = self.file.case, latest_evidence(self.file).get(tool)
        return tool not in case.evidence_waived and have is not None and have.round < case.round

    def _run(self, request: tools.Request) -> str:
        file, checked = self.file, self.checked
        call_id = f"{self.transcript.messages[-1].id}:{request.name}"
        if isinstance(request, tools.TryTerms):
            case = checked.assessment
            terms = case.policy.terms(request.amount, request.term_months, case.terms.annual_rate)
            check = PolicyCheck.of(assess(case.facts, terms, case.policy))
            file.record_tool_call(
                call_id, Tool.TRY_TERMS, check.as_json(), arguments=request.as_json()
            )
            return "\n".join(["If these were the terms:", *prompt.describe_check(check)])
        if isinstance(request, tools.FindOffer):
            if checked.offer is None:
                return "The loan passes every rule as it stands."
            file.record_tool_call(call_id, Tool.NEAREST_OFFER, checked.offer.as_json())
            return str(checked.offer)
        return "Nothing newer can be had in this review.\n" + prompt.describe_case(file, checked)

    def _guard(self, submitted: tools.Submit) -> Advice:
        tried = [
            PolicyCheck.model_validate(call.result)
            for call in self.file.tool_calls
            if call.tool == Tool.TRY_TERMS
        ]
        # Masked again, because JSON escapes hid the text from the mask when the reply came.
        memo = self.file.mask.whole(submitted.memo)
        return guarded_advice(submitted.recommendation, memo, self.checked, tried)

    def _fall_back(self, why: str) -> Advice:
        return self._finish(Advice(self.checked.check.recommendation, "", MemoSource.NONE, why))

    def _finish(self, advice: Advice) -> Advice:
        forged = any(map(tools.has_forged_arguments, self.transcript.replies))
        note = f"{advice.note} {FORGED}".strip() if forged else advice.note
        return replace(advice, note=note, usage=self.transcript.usage())
