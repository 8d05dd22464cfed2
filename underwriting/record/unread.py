"""The queue of documents to read. Each joins it in the transaction that stores the document."""

from underwriting.models import Case, Document, UnreadDocument
from underwriting.plumbing.prepared import execute

CHANNEL = "unread_documents"

# Starting a workflow that is running does nothing, so a document is claimed again and again until
# it has been read. That also replaces a workflow that Temporal has lost.
_CLAIM = """
UPDATE unread_documents SET due_at = now() + interval '15 seconds'
WHERE id IN (
    SELECT id FROM unread_documents WHERE due_at <= now()
    ORDER BY due_at LIMIT 200 FOR UPDATE SKIP LOCKED)
RETURNING id::text
"""


def ask_to_read(document: Document) -> None:
    UnreadDocument.objects.create(document=document)
    execute(f"NOTIFY {CHANNEL}")


def has_unread(case: Case) -> bool:
    return bool(case.document_count) and UnreadDocument.objects.filter(document__case=case).exists()


def case_of(job_id: str) -> str | None:
    """None if the document has been read or withdrawn meanwhile."""
    job = UnreadDocument.objects.filter(pk=job_id)
    return job.values_list("document__case_id", flat=True).first()


def claim_due() -> list[str]:
    return [job_id for (job_id,) in execute(_CLAIM)]
