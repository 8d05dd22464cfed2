"""The agent's work on a case: tool calls, messages, and the review that it hands to a person."""

from django.db import models
from django.utils import timezone
from django.utils.functional import cached_property

from underwriting.lending.findings import PolicyCheck
from underwriting.lending.offers import Offer
from underwriting.models.base import Record
from underwriting.models.case import RECOMMENDATIONS, Case
from underwriting.plumbing.prepared import rows_by_key


class Tool(models.TextChoices):
    CREDIT = "credit", "Credit check"
    INCOME = "income", "Income check"
    DTI = "dti", "DTI calculation"
    POLICY = "policy", "Policy check"
    TRY_TERMS = "try_terms", "Other terms tried"
    NEAREST_OFFER = "nearest_offer", "Nearest approvable offer"


EVIDENCE = (Tool.CREDIT, Tool.INCOME)


class ToolCall(Record):
    """`result` is a CreditReport, IncomeReport, PolicyCheck or Offer, or DTI's working."""

    case = models.ForeignKey(Case, models.PROTECT, related_name="tool_calls")
    round = models.PositiveIntegerField()
    position = models.PositiveIntegerField()  # the number of the event that recorded it
    tool = models.TextField(choices=Tool)
    available = models.BooleanField(default=True)
    arguments = models.JSONField(default=dict)
    result = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "agent_tool_calls"
        verbose_name = verbose_name_plural = "evidence"
        indexes = [
            models.Index(fields=["created_at"], name="tool_calls_by_time"),
            models.Index(
                fields=["created_at"], condition=models.Q(available=False), name="failed_tool_calls"
            ),
        ]


class Speaker(models.TextChoices):
    SYSTEM = "system"
    USER = "user"
    ASSISTANT = "assistant"
    TOOL = "tool"


class Message(Record):
    case = models.ForeignKey(Case, models.PROTECT, related_name="messages")
    round = models.PositiveIntegerField()
    position = models.PositiveIntegerField()  # the number of the event that recorded it
    role = models.TextField(choices=Speaker)
    author = models.TextField(default="")  # a reviewer, a model, or empty for the system
    content = models.TextField()
    data = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "agent_messages"


class MemoSource(models.TextChoices):
    RULES = "rules", "Written from the rules"
    MODEL = "model", "Written by the model"
    NONE = "none", "No memo: the rules' result stands in for the model"


class Review(Record):
    """What an underwriter is shown in one round. It never changes; a new round gets a new one."""

    case = models.ForeignKey(Case, models.PROTECT, related_name="reviews")
    round = models.PositiveIntegerField()
    policy_version = models.ForeignKey("PolicyVersion", models.PROTECT, db_index=False)
    policy_call = models.ForeignKey(
        ToolCall, models.DO_NOTHING, db_index=False, db_constraint=False
    )
    evidence = models.JSONField(default=dict)  # tool: the id of the call that was relied on
    missing_evidence = models.JSONField(default=list)
    rules_recommendation = models.TextField(choices=RECOMMENDATIONS)
    recommendation = models.TextField(choices=RECOMMENDATIONS)
    memo = models.TextField(default="")
    memo_source = models.TextField(choices=MemoSource)
    memo_note = models.TextField(default="")  # why there is no memo, or what a guard changed
    # Each figure in a model's memo: {"start", "end", "evidence"}. `evidence` names the rule or
    # figure that supports it, and is empty when nothing does.
    memo_figures = models.JSONField(default=list)
    nearest_offer = models.JSONField(null=True)
    changes = models.JSONField(default=list)  # since the last round, in words
    opened_at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "agent_reviews"
        indexes = [models.Index(fields=["opened_at"], name="reviews_by_time")]

    @cached_property
    def policy_check(self) -> PolicyCheck:
        return PolicyCheck.model_validate(self.policy_call.result)

    @cached_property
    def evidence_calls(self) -> dict[str, ToolCall]:
        """Those that were relied on, by tool."""
        calls = rows_by_key(ToolCall, self.evidence.values())
        return {tool: calls[id] for tool, id in self.evidence.items()}

    @cached_property
    def offer(self) -> Offer | None:
        return None if self.nearest_offer is None else Offer.model_validate(self.nearest_offer)
