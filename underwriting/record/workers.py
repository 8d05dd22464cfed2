"""What the workers' heartbeats say to someone who is waiting for a case."""

from django.utils.timezone import now

from underwriting.models import WorkerHealth
from underwriting.plumbing.prepared import all_rows


def hindrance() -> str:
    """Why no case can move just now, or nothing."""
    alive = all_rows(WorkerHealth, "WHERE seen_at >= %s", now() - WorkerHealth.SILENT_AFTER)
    reachable = {worker.temporal_reachable for worker in alive}
    if not reachable:
        return "No worker is running. Start one with `underwriting worker`."
    return "" if True in reachable else "No worker can reach Temporal."
