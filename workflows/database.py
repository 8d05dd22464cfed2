"""Running Django's blocking database work from the worker's event loop."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from typing import ParamSpec, TypeVar

from django import db
from django.conf import settings

from underwriting.plumbing.outages import database_trouble
from underwriting.record.chain import MissingAuditKey

log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")


class DatabaseDown(Exception):
    """This worker cannot use the record just now, through no fault of the case at hand."""


async def in_database(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Holds a connection only while `work` runs, never while a provider or the model is awaited."""

    def run() -> T:
        try:
            return work(*args, **kwargs)
        except MissingAuditKey as error:
            log.error("%s", error)
            raise DatabaseDown(str(error)) from error
        except db.Error as error:
            if database_trouble(error):
                raise DatabaseDown(type(error.__cause__ or error).__name__) from error
            raise
        finally:
            db.connection.close()

    return await asyncio.get_running_loop().run_in_executor(_threads(), copy_context().run, run)


@cache
def _threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(settings.DATABASE_POOL_SIZE, "database")
