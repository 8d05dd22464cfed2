"""Running Django's blocking database work from the worker's event loop."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache, partial
from typing import ParamSpec, TypeVar

from django import db
from django.conf import settings

from underwriting.plumbing.outages import database_trouble, error_name
from underwriting.record.chain import MissingAuditKey
from underwriting.record.failures import note_failure

log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")


class DatabaseDown(Exception):
    """This worker cannot use the record just now, through no fault of the case at hand."""


async def in_database(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Holds a connection only while `work` runs, never while a provider or the model is awaited."""
    return await for_case(None, partial(work, *args, **kwargs))


async def for_case(case_id: str | None, work: Callable[[], T]) -> T:
    """Like `in_database`. If the work fails, the operations page names the case."""

    def run() -> T:
        try:
            return work()
        except MissingAuditKey as error:
            log.error("%s", error)
            note_failure(error, case_id)
            raise DatabaseDown(str(error)) from error
        except db.Error as error:
            if database_trouble(error):
                note_failure(error, case_id)
                raise DatabaseDown(error_name(error)) from error
            raise
        finally:
            db.connection.close()

    return await asyncio.get_running_loop().run_in_executor(_threads(), copy_context().run, run)


@cache
def _threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(settings.DATABASE_POOL_SIZE, "database")
