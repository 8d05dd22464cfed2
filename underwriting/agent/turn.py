"""The model's turn: a bounded tool loop, taken one step at a time from the stored messages."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from django.conf import settings

from underwriting.agent import named_figures, prompt, tools
from underwriting.agent.guards import guarded_advice
from underwriting.agent.transcript import Transcript
from underwriting.cases.assessment import Advice, Checked
from underwriting.evidence.gathering import latest_evidence
from underwriting.lending.findings import PolicyCheck
from underwriting.models import MemoSource, Speaker, Tool
from underwriting.record.casefile import CaseFile
from underwriting.record.messages import MODEL, Call, CallResult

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
            tools=[kind.as_tool() for kind in tools.REQUESTS.values() if self._is_of_use(kind)],
        )
        self.transcript.add(Speaker.USER, prompt.describe_case(self.file, self.checked))

    def _is_of_use(self, kind: type[tools.Request]) -> bool:
        """Whether to offer this tool. One with nothing new to tell would waste a model call."""
        if issubclass(kind, tools.RefreshEvidence):
            return self._can_refresh(kind.tool)
        return kind is tools.Submit or self.checked.offer is not None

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
            again = f"Your reply could not be used: {why}."
            self._ask_to_finish(Speaker.USER, again, unusable=str(why))
            return None
        if isinstance(request, tools.Submit):
            return self._finish(self._guard(request))
        if not calls_left:
            return self._fall_back(
                f"The model gave no recommendation in {MOST_MODEL_CALLS} replies."
            )
        if isinstance(request, tools.RefreshEvidence) and self._can_refresh(request.tool):
            return Refresh(request.tool)
        answer = self._run(request)
        if answer and calls_left > 1:
            self.transcript.add(Speaker.TOOL, answer)
        else:
            self._ask_to_finish(Speaker.TOOL, answer or "There is nothing new to learn from that.")
        return None

    def _ask_to_finish(self, role: Speaker, text: str, **data: str) -> None:
        """Takes the other tools away: not every server can be told which one must be called."""
        text += f"\nNow call {tools.Submit.name}."
        self.transcript.add(role, text, tools=[tools.Submit.as_tool()], **data)

    def _can_refresh(self, tool: Tool) -> bool:
        case, have = self.file.case, latest_evidence(self.file).get(tool)
        return tool not in case.evidence_waived and have is not None and have.round < case.round

    def _run(self, request: tools.Request) -> str | None:
        """The tool's answer, or None if the model has been told it already."""
        file, checked = self.file, self.checked
        call_id = f"{self.transcript.messages[-1].id}:{request.name}"
        if isinstance(request, tools.TryTerms):
            check = PolicyCheck.of(checked.assessment.on_terms(request.amount, request.term_months))
            arguments = request.as_json()
            file.record_tool_call(call_id, Tool.TRY_TERMS, check.as_json(), arguments=arguments)
            names = prompt.describe_names(named_figures.of_tried(checked, check))
            answer = "\n".join([*prompt.describe_check(check), *names])
        elif isinstance(request, tools.RefreshEvidence):
            answer = prompt.describe_case(file, checked)
        elif checked.offer:
            file.record_tool_call(call_id, Tool.NEAREST_OFFER, checked.offer.as_json())
            names = prompt.describe_names(named_figures.of_offer(checked))
            answer = "\n".join([str(checked.offer), *names])
        else:
            return None
        return None if any(answer in each.content for each in self.transcript.messages) else answer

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
