"""The drills' results, as Markdown."""

from collections import Counter, defaultdict
from statistics import median


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines) + "\n"


def report(outcomes):
    injected = [each for outcome in outcomes for each in outcome.injected]
    counts, attempts, violations = Counter(), Counter(), defaultdict(list)
    for outcome in outcomes:
        counts.update(outcome.counts)
        attempts.update(outcome.attempts)
        for promise, found in outcome.violations.items():
            violations[promise] += found
    return "\n".join(
        [
            f"{len(outcomes)} seed(s), {len(injected)} faults.\n",
            *_faults(injected),
            table(["Check", "Found"], [(name, len(found)) for name, found in violations.items()]),
            table(["Load", "Count"], counts.items()),
            _attempts(attempts),
            *(f"**{name}:** {found[:10]}\n" for name, found in violations.items() if found),
        ]
    )


def _faults(injected):
    recovery, load = [], []
    for fault in sorted({each.fault for each in injected}):
        same, proof, counts = (
            [each for each in injected if each.fault == fault],
            Counter(),
            Counter(),
        )
        for each in same:
            proof.update({name: int(count) for name, count in each.proof.items()})
            counts.update(each.counts)
        seconds = [each.seconds_to_converge for each in same]
        shown = "; ".join(f"{name}: {count}" for name, count in proof.items())
        times = f"{median(seconds):.1f} s", f"{max(seconds):.1f} s"
        recovery.append((fault, len(same), shown, *times))
        load.append((fault, *counts.values()))
    return (
        table(["Fault", "Times", "Proof", "Converged, median", "Slowest"], recovery),
        table(["Fault", *injected[0].counts], load),
    )


def _attempts(attempts):
    numbers = range(1, max(number for _, number in attempts) + 1)
    rows = [
        (f"`{activity}`", *(attempts[activity, number] for number in numbers))
        for activity in sorted({activity for activity, _ in attempts})
    ]
    return table(["Activity", *(f"Attempt {number}" for number in numbers)], rows)
