"""How many figures the document reader gets right, misses and gets wrong, and how long it takes."""

import argparse
import statistics
import time

from tests.benchmarks.installation import print_table
from tests.support.documents import familiar, held_out
from tests.support.documents.specimens import (
    NAMES,
    marks,
    public_specimens,
    scanned,
    specimen,
    tally,
)
from underwriting.evidence.documents import files

MARKS = ("right", "missing", "wrong")


def measure(title, samples):
    figures, names, seconds, warned = [], [], [], 0
    for content, truth in samples:
        started = time.perf_counter()
        documents = files.read(content)
        seconds.append(time.perf_counter() - started)
        figures.append(marks(truth, documents))
        names.append(marks(truth, documents, NAMES))
        warned += any(document.warnings for document in documents)
    return [
        title,
        len(seconds),
        *(tally(figures)[mark] for mark in MARKS),
        " / ".join(str(tally(names)[mark]) for mark in MARKS),
        warned,
        f"{statistics.median(seconds):.1f} / {max(seconds):.1f}",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pdfs", type=int, default=12, help="of each layout")
    parser.add_argument("--scans", type=int, default=3, help="of each layout")
    options = parser.parse_args()
    sets = {"Public specimens": [(each.content, each.truth) for each in public_specimens()]}
    for title, family in ("Familiar", familiar), ("Held-out", held_out):

        def made(count, family=family):
            return [
                specimen(each, family.WORDINGS, n) for each in family.LAYOUTS for n in range(count)
            ]

        sets[f"{title} PDFs"] = [(each.content, each.truth) for each in made(options.pdfs)]
        sets[f"{title} scans"] = [
            (scanned(each.content, each.name), each.truth) for each in made(options.scans)
        ]
    print_table(
        [
            "Set",
            "Files",
            "Right",
            "Missing",
            "Wrong",
            "Names",
            "Warned of",
            "Seconds, median / most",
        ],
        [measure(title, samples) for title, samples in sets.items() if samples],
    )


if __name__ == "__main__":
    main()
