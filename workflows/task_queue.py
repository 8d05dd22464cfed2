"""Refusing a change of task queue while cases are open.

The queue's name is part of every workflow's id. Under another name the open cases would be
started again, without what their histories know, and their old workflows would wait for ever.
"""

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from underwriting.models import Case, Status, TaskQueue


def adopt_task_queue() -> None:
    """Raises ImproperlyConfigured."""
    wanted = settings.TASK_QUEUE
    in_use, _ = TaskQueue.objects.get_or_create(pk=TaskQueue.ID, defaults={"name": wanted})
    if in_use.name == wanted:
        return
    if started := Case.objects.filter(closed_at=None).exclude(status=Status.QUEUED).count():
        raise ImproperlyConfigured(
            f"UNDERWRITING_TASK_QUEUE is {wanted!r}, but {started:,} open case(s) have their "
            f"workflows on {in_use.name!r}. Set it back. It can change once no case is open."
        )
    TaskQueue.objects.update(name=wanted)
