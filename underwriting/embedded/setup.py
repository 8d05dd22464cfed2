"""Migrates and seeds the demo's database.

A process of its own, because `demo` read its settings before the database had an address.
"""

import sys

import django
from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError

from underwriting.embedded import EmbeddedError
from underwriting.embedded.home import Home
from underwriting.site.startup import collect_garbage_less_often


def main(*, samples: bool) -> None:
    collect_garbage_less_often()
    django.setup()
    collect_garbage_less_often()
    # Models can be imported only after setup.
    from underwriting.embedded.seed import prepare_feed_and_purge, seed
    from underwriting.models import SYSTEM, ApiToken
    from underwriting.record.api_tokens import add_token, digest_of

    call_command("migrate", verbosity=0)
    prepare_feed_and_purge()
    seed(state := Home(settings.HOME).read_state(), samples=samples)
    if not ApiToken.objects.filter(digest=digest_of(state.api_token)).exists():  # even revoked
        add_token("demo", state.api_token, actor=SYSTEM)


if __name__ == "__main__":
    try:
        main(samples="--empty" not in sys.argv)
    except OperationalError as error:
        sys.exit(f"The database does not answer: {error}")
    except EmbeddedError as error:
        sys.exit(str(error))
