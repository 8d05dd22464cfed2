import secrets
import sys
from argparse import ArgumentParser
from getpass import getpass
from typing import Any

from axes.utils import reset as lift_lockouts
from django import forms
from django.conf import settings
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError
from django.db import transaction

from underwriting.compliance.staff import set_authority
from underwriting.lending.money import dollars
from underwriting.management.operator import operator
from underwriting.models import DECIDERS, EventKind, Role, User
from underwriting.record.chain import log_installation_event
from underwriting.site.models import Identity

LIMIT = forms.DecimalField(min_value=0, max_digits=14, decimal_places=2, required=False)


class Command(BaseCommand):
    help = "Add a member of staff, or change one. What is not given stays as it is."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("username")
        add("--role", action="append", choices=Role.values, help="may be repeated; replaces all")
        add("--limit", help="the largest loan that they may approve, in dollars")
        add("--reason", default="", help="why, for the audit trail")
        way_in = parser.add_mutually_exclusive_group().add_argument
        way_in("--new-password", action="store_true", help="generate one and print it")
        way_in("--ask-password", action="store_true", help="prompt, or read standard input")
        way_in("--subject", help="their `sub` at the identity provider, for single sign-on")
        active = parser.add_mutually_exclusive_group().add_argument
        active("--deactivate", dest="active", action="store_false", default=None)
        active("--activate", dest="active", action="store_true", default=None)

    def handle(self, *args: Any, username: str, **options: Any) -> None:
        name = User.normalize_username(username)
        user = User.objects.filter(username__iexact=name).first() or User(username=name)
        is_new = user.pk is None
        try:
            user.clean_fields(exclude=["password"])
            options["limit"] = LIMIT.clean((options["limit"] or "").lstrip("$"))
            if is_new and not (options["role"] or options["subject"]):
                raise CommandError(f"There is no user {name}. To add one, give a --role.")
            password = self.password_for(user, options)
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from None
        about_cases = self.store(user, password, options)
        lift_lockouts(username=user.username)

        self.stdout.write(f"{'Added ' if is_new else ''}{_described(user)} {about_cases}".strip())
        if password and not options["ask_password"]:
            self.stdout.write(f"Password, shown only now: {password}")

    def password_for(self, user: User, options: dict[str, Any]) -> str | None:
        wanted = options["new_password"] or options["ask_password"]
        if not settings.OIDC_ISSUER and options["subject"]:
            raise CommandError("--subject needs UNDERWRITING_OIDC_ISSUER.")
        if settings.OIDC_ISSUER and (wanted or not (user.pk or options["subject"])):
            raise CommandError("Single sign-on is on, so passwords are off. Give a --subject.")
        if options["ask_password"]:
            password = _asked_password()
            validate_password(password, user)
            return password
        return secrets.token_hex(12) if wanted or not (user.pk or options["subject"]) else None

    @transaction.atomic
    def store(self, user: User, password: str | None, options: dict[str, Any]) -> str:
        if password or options["subject"]:
            user.set_password(password)  # None leaves no usable password.
            user.save(update_fields=["password"] if user.pk else None)
            if options["subject"]:
                _link(user, options["subject"])
            way_in = "single sign-on identity" if options["subject"] else "password"
            said = f"Set the {way_in} of {user.username}. {options['reason']}"
            log_installation_event(EventKind.SETTING_CHANGED, actor=operator(), reason=said.strip())
        return set_authority(
            user,
            actor=operator(),
            roles=options["role"],
            lending_limit=options["limit"],
            is_active=options["active"],
            reason=options["reason"],
        )


def _asked_password() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    password = getpass()
    if password != getpass("Again: "):
        raise CommandError("The two passwords differ.")
    return password


def _link(user: User, subject: str) -> None:
    identity = {"issuer": settings.OIDC_ISSUER, "subject": subject}
    if taken := Identity.objects.filter(**identity).exclude(user=user).first():
        raise CommandError(f"That subject already signs in as {taken.user.username}.")
    Identity.objects.update_or_create(user=user, defaults=identity)


def _described(user: User) -> str:
    facts = list(user.roles) or ["no role"]
    if set(user.roles) & set(DECIDERS):
        facts.append(f"lends up to {dollars(user.lending_limit)}")
    if not user.is_active:
        facts.append("deactivated")
    return f"{user.username}: {', '.join(facts)}."
