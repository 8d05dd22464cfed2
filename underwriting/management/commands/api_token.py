from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.utils import timezone

from underwriting.management.operator import operator
from underwriting.models import ApiToken
from underwriting.record.api_tokens import NAME, add_token, new_token, revoke_tokens


class Command(BaseCommand):
    help = "Print a new token for the API, once. With no name, list the tokens."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", nargs="?", help="the system that will use it")
        either = parser.add_mutually_exclusive_group().add_argument
        either("--read-only", action="store_true", help="it may change nothing")
        either("--revoke", action="store_true", help="revoke every token of this name")
        either("--revoke-older", action="store_true", help="revoke all but its newest token")

    def handle(
        self,
        *args: Any,
        name: str | None,
        read_only: bool,
        revoke: bool,
        revoke_older: bool,
        **options: Any,
    ) -> None:
        if name is None and not (read_only or revoke or revoke_older):
            lines = map(_described, ApiToken.objects.order_by("name", "id"))
            self.stdout.write("\n".join(lines) or "There are no tokens.")
            return
        if not (name and NAME.fullmatch(name)):
            raise CommandError("Give a name of up to 64 letters, digits, spaces and . @ + - _")
        named = ApiToken.objects.filter(name=name)
        if revoke or revoke_older:
            if not named.exists():
                raise CommandError(f"No token is named {name}. `api_token` lists them.")
            revoked = revoke_tokens(name, keep_newest=revoke_older, actor=operator())
            self.stdout.write(f"Revoked {revoked}.")
            return
        if named.live().exists():
            self.stderr.write(f"{name} has an earlier token, which works until --revoke-older.")
        token = new_token()
        add_token(name, token, read_only=read_only, actor=operator())
        self.stdout.write(token)


def _described(token: ApiToken) -> str:
    times = {"made": token.created_at, "last used": token.last_used_at, "revoked": token.revoked_at}
    facts = [f"{what} {timezone.localtime(at):%Y-%m-%d %H:%M}" for what, at in times.items() if at]
    return "  ".join([token.name, "read-only" if token.read_only else "read and write", *facts])
