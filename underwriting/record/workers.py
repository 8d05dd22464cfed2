"""What the workers' heartbeats say to someone who is waiting for a case."""

from underwriting.models import WorkerHealth


def hindrance() -> str:
    """Why no case can move just now, or nothing."""
    reachable = set(WorkerHealth.objects.alive().values_list("temporal_reachable", flat=True))
    if not reachable:
        return "No worker is running. Start one with `underwriting worker`."
    return "" if True in reachable else "No worker can reach Temporal."
