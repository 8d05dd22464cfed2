from underwriting.models.agent import EVIDENCE, MemoSource, Message, Review, Speaker, Tool, ToolCall
from underwriting.models.applicants import Applicant
from underwriting.models.bureau import BureauReport
from underwriting.models.case import (
    CLOSED,
    GATHERING,
    LACKS_EVIDENCE,
    LACKS_POLICY,
    OPEN,
    UNLISTED,
    Blocker,
    Case,
    Chain,
    NoticeKind,
    Outcome,
    Source,
    Status,
    Tombstone,
    case_id_for,
)
from underwriting.models.commands import (
    CONFLICTS,
    Command,
    Decision,
    DenialReason,
    Override,
    TypedCommand,
    Verdict,
    VerdictCause,
)
from underwriting.models.dispatch import Delivery, Lane, TaskQueue, WaitingReading, WorkerHealth
from underwriting.models.documents import Document, DocumentFile, DocumentReading, UnreadDocument
from underwriting.models.events import SYSTEM, Event, EventKind, Installation
from underwriting.models.failures import DatabaseFailure
from underwriting.models.feed import Feed, FeedChange, FeedTable, UnfinishedPurge
from underwriting.models.integration import (
    ApiToken,
    Sender,
    StatusChange,
    WebhookEndpoint,
    WebhookMessage,
    actor_of,
)
from underwriting.models.metrics import AttemptMetric, TurnMetric, WorkflowMetric
from underwriting.models.notes import Note
from underwriting.models.notices import (
    CreditBureau,
    Lender,
    MailBatch,
    Notice,
    NoticeFacts,
    NoticeWording,
    SendingMethod,
)
from underwriting.models.own_texts import OwnText
from underwriting.models.people import DECIDERS, Role, User
from underwriting.models.policy import DraftState, PolicyDraft, PolicyVersion
from underwriting.models.purpose import AsGiven
from underwriting.models.quality import (
    Answer,
    DecisionGroup,
    QualityAnswer,
    QualityFinding,
    QualityGlimpse,
    QualityLot,
    QualityReview,
    QualityShares,
    Severity,
)
from underwriting.models.reconciliation import Divergence, DivergenceKind, Reconciliation
from underwriting.models.restores import CheckedDatabase
from underwriting.models.team import TeamDay
