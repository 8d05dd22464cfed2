"""CSV downloads. Each is logged as an export before its first byte is sent."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from itertools import chain, islice

from django.http import HttpRequest, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from underwriting.models import EventKind
from underwriting.plumbing.spreadsheet import safe_row
from underwriting.record.chain import log_installation_event

Row = Sequence[object]


def csv_download(
    request: HttpRequest, what: str, columns: Row, rows: Iterable[Row], **filters: object
) -> StreamingHttpResponse:
    data = {"what": what} | {name: str(value) for name, value in filters.items() if value}
    log_installation_event(EventKind.EXPORTED, actor=request.user.get_username(), data=data)
    disposition = content_disposition_header(True, f"{slugify(what)}.csv")
    return StreamingHttpResponse(
        _chunks(chain([columns], rows)),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": disposition},
    )


def _chunks(rows: Iterator[Row]) -> Iterator[str]:
    yield "\ufeff"  # without it, Excel does not read UTF-8
    while batch := list(islice(rows, 1000)):
        text = StringIO()
        csv.writer(text).writerows(map(safe_row, batch))
        yield text.getvalue()
