"""How long the backtest page takes over a long history, with the tiered example as the draft."""

import argparse

from tests.benchmarks.features import time_backtest_of
from tests.benchmarks.history import add_copies, add_originals
from tests.benchmarks.installation import installation
from underwriting.cases.backtest import MOST_CASES
from underwriting.embedded.samples import draft_tiered_policy
from underwriting.models import User


def add_history(stack, cases):
    """Copies get amounts of their own, or remembered APRs would spare most of the arithmetic."""
    add_originals()
    add_copies(stack, "L", closed=cases, opened=0)
    with stack.connect() as db:
        db.execute("SET session_replication_role = replica")
        db.execute(
            "UPDATE agent_runs SET amount = amount + mod(n, 4999) FROM copies WHERE id = new_id"
        )
        db.execute("VACUUM ANALYZE agent_runs")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=MOST_CASES)
    cases = parser.parse_args().cases
    with installation(workers=0, feed=False) as stack:
        add_history(stack, cases)
        draft = draft_tiered_policy(User.objects.get(username="supervisor"))
        for baseline, words in (("then", "what was said then"), ("now", "the policy in force")):
            took = time_backtest_of(stack, draft, 1826, baseline)
            print(f"{cases:,} cases, compared with {words}: {took}")


if __name__ == "__main__":
    main()
