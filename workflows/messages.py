"""What a workflow is started with. Histories store it, so a new field needs a default."""

from underwriting.record.messages import Advance, Message

DATABASE_DOWN = "DatabaseDown"  # the type of a failure that uses up no step
REFUSED = "refused"  # the status that ends a workflow which is not its case's own


class Budget(Message):
    attempts: int
    seconds: float


class Budgets(Message):
    database: Budget
    tool: Budget
    model: Budget


class CaseStart(Message):
    first: Advance
    budgets: Budgets
