"""CSV downloads. Each is logged as an export before its first byte is sent."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from itertools import islice
from tempfile import TemporaryFile

from django.http import FileResponse, HttpRequest
from django.utils.text import slugify

from underwriting.compliance.quality.glimpses import note_glimpses
from underwriting.lending.own_text import Texts
from underwriting.models import EventKind, case_id_for
from underwriting.plumbing.spreadsheet import safe_row
from underwriting.record.chain import log_installation_event
from underwriting.record.own_texts import in_full, texts_behind

Row = Sequence[object]


def csv_download(
    request: HttpRequest, what: str, columns: Row, rows: Iterable[Row], **filters: object
) -> FileResponse:
    """The whole file is written first, so that a slow download holds no database connection."""
    data = {"what": what} | {name: str(value) for name, value in filters.items() if value}
    actor = request.user.get_username()
    log_installation_event(EventKind.EXPORTED, actor=actor, data=data)
    file = TemporaryFile()  # noqa: SIM115 (the response closes it)
    file.writelines(chunk.encode() for chunk in _chunks(columns, iter(rows), actor))
    file.seek(0)
    name, kind = f"{slugify(what)}.csv", "text/csv; charset=utf-8"
    return FileResponse(file, as_attachment=True, filename=name, content_type=kind)


def _chunks(columns: Row, rows: Iterator[Row], actor: str) -> Iterator[str]:
    yield "\ufeff" + _as_csv([columns])  # without the mark, Excel does not read UTF-8
    while batch := list(islice(rows, 1000)):
        if columns[0] == "Case":
            note_glimpses(actor, {case_id_for(str(row[0])) for row in batch})
        chunk = _as_csv(batch)
        if texts := texts_behind(chunk):
            chunk = _as_csv([_in_full(cell, texts) for cell in row] for row in batch)
        yield chunk


def _in_full(cell: object, texts: Texts) -> object:
    return in_full(cell, texts) if isinstance(cell, str) else cell


def _as_csv(rows: Iterable[Row]) -> str:
    text = StringIO()
    csv.writer(text).writerows(map(safe_row, rows))
    return text.getvalue()
