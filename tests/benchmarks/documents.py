"""How many figures the document reader gets right, misses and gets wrong, and how long it takes.

For it to use your model, set DJANGO_SETTINGS_MODULE=underwriting.site.settings.
"""

import argparse
import statistics
import time

from tests.benchmarks.installation import print_table
from tests.support.documents import familiar, held_out, unknown_words
from tests.support.documents.specimens import (
    NAMES,
    marks,
    public_specimens,
    scanned,
    specimen,
    tally,
)
from underwriting.agent import pointing

MARKS = ("right", "missing", "wrong")


def measure(title, samples):
    figures, names, seconds, warned = [], [], [], 0
    for content, truth in samples:
        started = time.perf_counter()
        documents = pointing.read(content).documents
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
    parser.add_argument("--unknown", type=int, metavar="N", help="only N stubs with unknown labels")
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
    stubs = [each for each in held_out.LAYOUTS if not each.__name__.startswith("w2")]
    count = options.unknown or options.pdfs * len(stubs)
    odd = [specimen(stubs[n % len(stubs)], unknown_words.WORDINGS, n) for n in range(count)]
    unknown = {"Unknown labels": [(each.content, each.truth) for each in odd]}
    sets = unknown if options.unknown else sets | unknown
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
