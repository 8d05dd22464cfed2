"""The people who apply for a loan."""

from copy import copy
from typing import Self

from django.contrib.postgres.indexes import GinIndex
from django.contrib.postgres.search import SearchVectorField
from django.db import models
from django.db.models import Q

from underwriting.models.base import Record
from underwriting.models.search import NameWords


class Applicant(Record):
    """A person who applied. Kept outside `agent_ops`. Find one by case and position, not by id."""

    class Position(models.IntegerChoices):
        FIRST = 1
        SECOND = 2

    case = models.ForeignKey("Case", models.PROTECT, db_index=False, related_name="applicants")
    position = models.PositiveSmallIntegerField(choices=Position, default=Position.FIRST)
    name = models.TextField()
    address = models.TextField(default="")
    identifiers = models.TextField(default="")  # SSN and birth date, encrypted
    wrapped_key = models.TextField(default="")  # see record/encryption.py
    # Oldest first: {"event": its number, "reason": as typed, "before": {"name", "address"}}.
    # "before" also has "identifiers", if there were any.
    corrections = models.JSONField(default=list)
    former_addresses = models.JSONField(default=list)  # all that release 0.1.0 kept of corrections
    lender_id = models.TextField("applicant id", default="")
    # Of the whole application, to know it when it comes again. It is made from names, so it cannot
    # be on the case. The first applicant holds it, and the second's is empty.
    fingerprint = models.TextField()
    name_words = models.GeneratedField(
        expression=NameWords("name"), output_field=SearchVectorField(), db_persist=True
    )

    changing_fields = ("wrapped_key",)

    class Meta:
        db_table = "applicants"
        constraints = [
            models.UniqueConstraint(fields=["case", "position"], name="one_applicant_a_position")
        ]
        indexes = [
            models.Index(fields=["lender_id"], condition=~Q(lender_id=""), name="applicant_by_id"),
            GinIndex(fields=["name_words"], name="applicant_by_name"),
        ]

    @staticmethod
    def id_for(case_id: str, position: int) -> str:
        return f"{case_id}:applicant:{position}"

    @property
    def names(self) -> list[str]:
        """Today's, and each one that was corrected."""
        return [self.name, *(each["before"]["name"] for each in self.corrections)]

    @property
    def former_names(self) -> list[tuple[str, str]]:
        """Each name that was corrected, oldest first, with the reason that was given."""
        return [
            (each["before"]["name"], each["reason"])
            for each in self.corrections
            if each["before"]["name"] != self.as_of(each["event"]).name
        ]

    @property
    def addresses(self) -> list[str]:
        corrected = (each["before"]["address"] for each in self.corrections)
        return [self.address, *corrected, *self.former_addresses]

    def as_of(self, event_number: int) -> Self:
        """A copy without the corrections that came after that event."""
        then = copy(self)
        then.corrections = list(self.corrections)
        while then.corrections and then.corrections[-1]["event"] > event_number:
            before = then.corrections.pop()["before"]
            then.name, then.address = before["name"], before["address"]
            then.identifiers = before.get("identifiers", "")
        return then
