"""A burst of applications through the API, and the time from a decision to its webhook."""

import argparse
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from tests.benchmarks.desk import Desk, as_body
from tests.benchmarks.installation import cpu_seconds, installation, percentile, print_table
from tests.benchmarks.load import decide, fresh_applications, wait_until_assessed
from tests.support.cases import eventually
from tests.support.receiver import Receiver
from underwriting.models import Case, User, WebhookMessage

LEAST_PER_SECOND = 100
LONGEST_P95_SECONDS = 0.2


def burst(stack, applications, connections):
    """The seconds that all took, and that each took."""
    bodies, own = [as_body(each) for each in applications], threading.local()

    def post(body):
        if not hasattr(own, "desk"):
            own.desk = Desk(stack)
        sent = time.monotonic()
        own.desk.apply(body)
        return time.monotonic() - sent

    began = time.monotonic()
    with ThreadPoolExecutor(connections) as senders:
        times = list(senders.map(post, bodies))
    return time.monotonic() - began, times


def catch_up(stack):
    wait_until_assessed(stack)
    unpublished = "SELECT FROM status_changes WHERE position IS NULL LIMIT 1"
    eventually(lambda: not (stack.sql(unpublished) or WebhookMessage.objects.exists()))


def decision_times(receiver, count):
    """From before the command is stored, until the receiver has verified the signature."""
    user, times = User.objects.get(username="supervisor"), []
    plain = Case.objects.filter(status="awaiting_review", recommendation="approve")
    for case in plain[:count]:
        began, about = time.monotonic(), (case.reference, "completed")
        decide(case.id, user, case.recommendation)
        eventually(lambda: about in receiver.arrived_at, about)  # noqa: B023
        times.append(receiver.arrived_at[about] - began)
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--applications", type=int, default=1000)
    parser.add_argument("--connections", type=int, default=8)
    parser.add_argument("--decisions", type=int, default=200, help="at most; one at a time")
    options = parser.parse_args()
    with installation() as stack, Receiver().serving() as receiver:
        receiver.secret = stack.manage("webhook", "add", receiver.url).stdout.strip()
        burst(stack, fresh_applications(20, seed=0), options.connections)  # to warm up
        catch_up(stack)
        applications, cpu = fresh_applications(options.applications, seed=1), cpu_seconds(stack.web)
        began = time.monotonic()
        seconds, answers = burst(stack, applications, options.connections)
        cpu = cpu_seconds(stack.web) - cpu
        catch_up(stack)
        all_told = time.monotonic() - began
        assert all((each.reference, "queued") in receiver.arrived_at for each in applications)
        times = decision_times(receiver, options.decisions)

    def spread(values):
        return [f"{percentile(values, share) * 1000:.0f} ms" for share in (50, 95)]

    rate = len(answers) / seconds
    web_cpu = f"{cpu / len(answers) * 1000:.1f} ms"
    print_table(
        ["Applications", "A second", "Median", "p95", "Web CPU each", "All assessed and told"],
        [[len(answers), f"{rate:.0f}", *spread(answers), web_cpu, f"{all_told:.1f} s"]],
    )
    print_table(["Decisions", "To webhook, median", "p95"], [[len(times), *spread(times)]])
    if rate < LEAST_PER_SECOND or percentile(times, 95) > LONGEST_P95_SECONDS:
        sys.exit(f"The targets are {LEAST_PER_SECOND} a second and {LONGEST_P95_SECONDS} s at p95.")


if __name__ == "__main__":
    main()
