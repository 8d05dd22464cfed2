"""Reads each file that is named on its input in a fork, which may use 400 MB and 29 s.

Forking saves loading Django for each. A line in is a JSON list: the file, and perhaps its column
map. A line out is a JSON string: what came of it.
"""

import json
import resource
import sys
import tempfile
from multiprocessing import get_context
from pathlib import Path

import django

django.setup()

from underwriting.intake.column_map import ColumnMap  # noqa: E402
from underwriting.intake.reading import ApplicationFile, ReadOptions, UnreadableFile  # noqa: E402


def read(path, *maps):
    resource.setrlimit(resource.RLIMIT_DATA, (400 * 2**20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (29, 29))
    try:
        options = ReadOptions(*(ColumnMap.load(each.open("rb")) for each in maps))
        with path.open("rb") as content, tempfile.TemporaryFile() as scratch:
            file = ApplicationFile(content, options, scratch, int)
            outcome = f"{file.row_count} rows; {next(file.batches(str))[0].errors}"
    except UnreadableFile as refusal:
        outcome = str(refusal)
    print(json.dumps(outcome), flush=True)


for line in sys.stdin:
    fork = get_context("fork").Process(target=read, args=map(Path, json.loads(line)))
    fork.start()
    fork.join()
    if fork.exitcode:
        print(json.dumps(f"The reader ended with status {fork.exitcode}"), flush=True)
