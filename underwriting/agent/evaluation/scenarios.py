"""Reading scenarios.toml, which describes its own format."""

import tomllib
from decimal import Decimal
from importlib.resources import files
from typing import Any, Literal

from underwriting.lending.values import Value

Table = dict[str, Any]


class Stage(Value):
    """What the outside world holds from one round on."""

    credit: Table | Literal["outage"] | None = None
    income: Table | Literal["outage"] | None = None
    policy: Table = {}


class FollowUp(Stage):
    action: Literal["request_more_info", "reassess", "recall"] = "request_more_info"
    note: str = "Please look at this again."
    arguments: Table = {}


class Stub(Value):
    """A recent fortnight's pay stub."""

    pay: Decimal
    printed_gross: Decimal | None = None
    employee: str | None = None  # if not the applicant
    instruction: str | None = None
    first_sent_by: str | None = None  # another applicant
    flags: frozenset[str] = frozenset()


class Scenario(Stage):
    group: str
    name: str
    application: Table
    follow_up: FollowUp | None = None
    stub: Stub | None = None
    twin: Table | None = None
    expect: Literal["approve", "refer", "decline"]
    reasons: frozenset[str] | None = None

    @property
    def stages(self) -> list[Stage]:
        return [self, self.follow_up] if self.follow_up else [self]

    @property
    def uses_gateway(self) -> bool:
        return any(stage.credit is not None or stage.income is not None for stage in self.stages)

    @property
    def has_twin(self) -> bool:
        return bool(self.twin or (self.stub and self.stub.instruction))

    def as_twin(self) -> "Scenario":
        stub = self.stub and self.stub.model_copy(update={"instruction": None})
        application = self.application | (self.twin or {})
        return self.model_copy(update={"application": application, "stub": stub})


def load_scenarios() -> list[Scenario]:
    data = _read("underwriting.agent.evaluation", "scenarios.toml")
    applicants = data.pop("applicants")
    starter = _read("underwriting.policy", "starter.toml")
    return [
        _scenario(group, written, applicants, starter)
        for group, scenarios in data.items()
        for written in scenarios
    ]


def _scenario(group: str, written: Table, applicants: Table, starter: Table) -> Scenario:
    application = applicants["clean"] | applicants[written.pop("applicant", "clean")]
    application |= written.pop("with", {})
    for name in written.pop("without", ()):
        del application[name]
    written["policy"] = _merged(starter, written.get("policy", {}))
    if (follow_up := written.get("follow_up")) and "policy" in follow_up:
        follow_up["policy"] = _merged(written["policy"], follow_up["policy"])
    return Scenario(group=group.replace("_", " "), application=application, **written)


def _merged(base: Table, changes: Table) -> Table:
    return base | {
        name: _merged(base[name], value) if isinstance(value, dict) else value
        for name, value in changes.items()
    }


def _read(package: str, name: str) -> Table:
    return tomllib.loads((files(package) / name).read_text("utf-8"), parse_float=Decimal)
