"""200 imported cases, with a loopback gateway and model that each take 2 s."""

import argparse
import time

from tests.benchmarks.installation import installation, print_table
from tests.benchmarks.load import fresh_applications, take_in, wait_until_assessed
from tests.support.gateway import FakeGateway
from tests.support.model import FakeModel

CASES = 200
SECONDS = 2


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model-concurrency", type=int, default=16)
    parser.add_argument("--connections", type=int, default=8)
    options = parser.parse_args()
    with FakeGateway().serving() as gateway, FakeModel().serving() as model:
        model.delay = SECONDS
        gateway.before = dict.fromkeys(gateway.reports, lambda: time.sleep(SECONDS))
        with installation(
            **gateway.settings | model.settings,
            MODEL_CONCURRENCY=options.model_concurrency,
            GATEWAY_CONCURRENCY=4 * options.model_concurrency,
            DATABASE_POOL_SIZE=options.connections,
        ) as stack:
            take_in(fresh_applications(1, 0))
            wait_until_assessed(stack)
            began = time.perf_counter()
            take_in(fresh_applications(CASES, 1), "import")
            wait_until_assessed(stack)
            rate = CASES / (time.perf_counter() - began)
            [(memos,)] = stack.sql("SELECT count(*) FROM agent_reviews WHERE memo_source = 'model'")
    assert memos == CASES + 1, "a case went without the model"
    limit = options.model_concurrency
    print_table(
        ["Model limit", "Connections", "Most at once", "Cases per second", "The limit allows"],
        [[limit, options.connections, model.most_at_once, f"{rate:.1f}", limit / SECONDS]],
    )


if __name__ == "__main__":
    main()
