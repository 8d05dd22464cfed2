from argparse import ArgumentParser
from datetime import datetime, timedelta
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.utils import timezone

from underwriting.management.operator import operator
from underwriting.models import StatusChange, WebhookEndpoint, case_id_for
from underwriting.webhooks import endpoints

RESENT_BY_DEFAULT = timedelta(hours=24)
WHICH = "its address, or its number in `webhook list`"


class Command(BaseCommand):
    help = "Manage the addresses that are told of every change of a case's status."

    def add_arguments(self, parser: ArgumentParser) -> None:
        task = parser.add_subparsers(dest="task", required=True).add_parser
        task("add", help="add an endpoint, and print its secret").add_argument("url")
        task("list", help="show each endpoint, its backlog and its last error")
        task("rotate", help="print a new secret").add_argument("endpoint", help=WHICH)
        task("remove", help="remove one, and its backlog").add_argument("endpoint", help=WHICH)
        resend = task("resend", help="send the backlog now, and the last 24 hours again")
        resend.add_argument("endpoint", nargs="?", help=f"{WHICH} (default: all)")
        only = resend.add_mutually_exclusive_group().add_argument
        only("--since", type=moment, help="from this time instead, such as 2026-03-04T09:00")
        only("--reference", help="all of this case's events instead")

    def handle(self, *args: Any, task: str, **options: Any) -> None:
        match task:
            case "add":
                try:
                    self.stdout.write(endpoints.add(options["url"], actor=operator()))
                except endpoints.InvalidEndpoint as error:
                    raise CommandError(error) from None
            case "rotate":
                self.stdout.write(endpoints.rotate(_named(options["endpoint"]), actor=operator()))
            case "remove":
                dropped = endpoints.remove(_named(options["endpoint"]), actor=operator())
                self.stdout.write(f"Removed, with {dropped:,} undelivered.")
            case "list":
                lines = map(_described, endpoints.backlogs())
                self.stdout.write("\n".join(lines) or "There are no endpoints.")
            case "resend":
                self.resend(options["endpoint"], options["since"], options["reference"])

    def resend(self, name: str | None, since: datetime | None, reference: str | None) -> None:
        if not (chosen := [_named(name)] if name else list(WebhookEndpoint.objects.all())):
            raise CommandError("There are no endpoints. Add one with `webhook add URL`.")
        if reference is None:
            since = since or timezone.now() - RESENT_BY_DEFAULT
            changes = StatusChange.objects.filter(at__gte=since)
        elif not (changes := StatusChange.objects.filter(case=case_id_for(reference))).exists():
            raise CommandError(f"No case has the reference {reference}.")
        for endpoint in chosen:
            waiting = endpoints.resend(endpoint, changes, actor=operator())
            self.stdout.write(f"Endpoint {endpoint}: {waiting:,} to send.")


def moment(text: str) -> datetime:
    """With no offset, it is in the lender's time zone."""
    given = datetime.fromisoformat(text)
    return given if given.tzinfo else timezone.make_aware(given)


def _named(name: str) -> WebhookEndpoint:
    for endpoint in WebhookEndpoint.objects.all():
        if name in (str(endpoint.pk), endpoint.url):
            return endpoint
    raise CommandError(f"There is no such endpoint. Give {WHICH}.")


def _described(backlog: endpoints.Backlog) -> str:
    endpoint = backlog.endpoint
    facts = [str(endpoint.pk), endpoint.url, f"{backlog.messages:,} waiting"]
    if endpoint.gone:
        facts.append("stopped until `webhook resend`")
    if endpoint.last_delivered_at:
        facts.append(f"last delivery {_when(endpoint.last_delivered_at)}")
    if endpoint.last_error_at:
        facts.append(f"last error {_when(endpoint.last_error_at)}: {endpoint.last_error}")
    return "  ".join(facts)


def _when(at: datetime) -> str:
    return f"{timezone.localtime(at):%Y-%m-%d %H:%M:%S %Z}"
