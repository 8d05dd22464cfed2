"""The product's worker, able to die between an activity's commit and its completion.

Write an activity's name into `crash` in UNDERWRITING_HOME. The next worker to finish that activity
writes the case's id into `crashed` and kills itself, before Temporal is told.
"""

import os
import signal
import sys
from contextlib import suppress
from datetime import timedelta
from functools import partialmethod
from pathlib import Path

from temporalio import activity
from temporalio.worker import ActivityInboundInterceptor, Interceptor, Worker

from underwriting.models import Reconciliation
from underwriting.site.cli import main

RECONCILE_EVERY = timedelta(seconds=5)


class CrashAfterCommit(Interceptor):
    def intercept_activity(self, next):
        return _Crashing(next)


class _Crashing(ActivityInboundInterceptor):
    async def execute_activity(self, input):
        result = await super().execute_activity(input)
        name, [order] = activity.info().activity_type, input.args
        stored = result.closed if name == "advance" else not (result and result.result)
        home = Path(os.environ["UNDERWRITING_HOME"])
        with suppress(FileNotFoundError):
            if stored and (home / "crash").read_text() == name:
                (home / "crash").unlink()  # Only one worker can.
                (home / "crashed").write_text(order.case_id)
                os.kill(os.getpid(), signal.SIGKILL)
        return result


if __name__ == "__main__":
    Worker.__init__ = partialmethod(Worker.__init__, interceptors=[CrashAfterCommit()])
    Reconciliation.INTERVAL = RECONCILE_EVERY
    sys.argv[1:] = ["worker"]
    main()
