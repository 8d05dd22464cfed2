from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from django.utils import timezone

from underwriting.management.operator import operator
from underwriting.models import PolicyVersion
from underwriting.policy.as_toml import as_toml
from underwriting.policy.errors import NoPolicy
from underwriting.policy.synced_table import TABLE
from underwriting.policy.versions import (
    InvalidPolicy,
    check_reasons,
    current_version,
    publish,
    published_in_force,
    read_policy,
    scheduled,
    starter_policy,
)
from underwriting.policy.wording import prices_too_dear


class Command(BaseCommand):
    help = "Show the lending policy, list its versions, or load a new version from a TOML file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action")
        show = actions.add_parser("show", help="print a version as TOML that `load` reads")
        show.add_argument("number", type=int, nargs="?", help="default: the version in force")
        actions.add_parser("list", help="list all versions")
        load = actions.add_parser("load", help="publish a new version, in force at once")
        what = load.add_mutually_exclusive_group(required=True)
        what.add_argument("file", type=Path, nargs="?")
        what.add_argument("--starter", action="store_true", help="the example policy")
        load.add_argument("--note", default="", help="why, for the audit trail")
        load.add_argument(
            "--open-cases", action="store_true", help="also re-assess the cases that are open"
        )

    def handle(self, *args: Any, action: str | None, **options: Any) -> None:
        if action == "load":
            self.load(options["file"], options["note"], options["open_cases"])
        elif action == "list":
            for version in PolicyVersion.objects.order_by("number"):
                self.stdout.write(_heading(version))
        else:
            self.show(options.get("number"))

    def show(self, number: int | None) -> None:
        try:
            version = current_version() if number is None else PolicyVersion.objects.get(pk=number)
        except NoPolicy as error:
            hint = "" if published_in_force() else " `policy load --starter` loads an example."
            raise CommandError(f"{error}{hint}") from error
        except PolicyVersion.DoesNotExist as error:
            raise CommandError(f"There is no policy version {number}.") from error
        self.stdout.write(f"# {_heading(version)}\n{as_toml(version.policy)}")

    def load(self, file: Path | None, note: str, open_cases: bool) -> None:
        try:
            if file:
                with file.open("rb") as content:
                    policy = read_policy(content)
            else:
                policy = starter_policy()
            check_reasons(policy)
        except (OSError, InvalidPolicy) as error:
            raise CommandError(f"{file}: {error}") from error
        in_force, overtaken = published_in_force(), scheduled()
        if in_force and in_force.policy == policy and not (open_cases or overtaken):
            self.stdout.write(f"{in_force} already has this content.")
            return
        version = publish(
            policy,
            source=f"File {file.name}" if file else "Starter policy",
            author=operator(),
            published_by=operator(),
            note=note,
            applies_to_open_cases=open_cases,
        )
        self.stdout.write(f"{version} is now in force.")
        for warning in prices_too_dear(policy):
            self.stdout.write(f"Warning. {warning}")
        for later in overtaken:
            self.stdout.write(f"{later} was scheduled, and now will not take effect.")
        if settings.POLICY_FROM_TABLE:
            self.stdout.write(f"Its limits are not used: those come from {TABLE}.")


def _heading(version: PolicyVersion) -> str:
    start = timezone.localtime(version.effective_at)
    source = " ".join(version.source.split())
    return f"{version}: from {start:%Y-%m-%d %H:%M %Z}, by {version.published_by} ({source})"
