"""How a case is named in Temporal. The pages need this too, and never import its client."""

from urllib.parse import quote

from django.conf import settings


def workflow_id(case_id: str) -> str:
    """With the task queue in it, installations can share a namespace."""
    return f"{settings.TASK_QUEUE}-{case_id}"


def workflow_url(case_id: str) -> str:
    """The case's page in Temporal's UI; empty if there is no UI to link to."""
    if not settings.TEMPORAL_UI_URL:
        return ""
    namespace, workflow = quote(settings.TEMPORAL_NAMESPACE, ""), quote(workflow_id(case_id), "")
    return f"{settings.TEMPORAL_UI_URL.rstrip('/')}/namespaces/{namespace}/workflows/{workflow}"
