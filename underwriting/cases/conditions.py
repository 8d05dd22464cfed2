"""A case's conditions: listing them, adding one, and clearing or waiving one.

Those that come from rules are added and cleared by assessing the case. To act on a cleared one
during a conditional approval, see `assess_again` in `actions.conditional`.
"""

from collections.abc import Collection, Iterable

from underwriting.lending.conditions import Condition, Standing, following_rules
from underwriting.lending.exceptions import ADDED_CONDITION, PolicyException, waived_additions
from underwriting.lending.loans import Assessment
from underwriting.models import Case, TypedCommand
from underwriting.record.casefile import CaseFile


def conditions_of(case: Case) -> list[Condition]:
    """Open or not, with names and addresses masked. It needs no query."""
    return [Condition.model_validate(stored) for stored in case.conditions]


def open_conditions(case: Case) -> list[Condition]:
    return [condition for condition in conditions_of(case) if condition.is_open]


def as_typed(conditions: list[Condition]) -> list[Condition]:
    """Unmasked, for the letter and for people who may see the applicant."""
    commands = TypedCommand.objects.in_bulk({it.typed_in[0] for it in conditions if it.typed_in})

    def unmasked(condition: Condition) -> Condition:
        if not condition.typed_in:
            return condition
        command_id, line = condition.typed_in
        text = commands[command_id].arguments["conditions"][line]
        return condition.model_copy(update={"label": text, "needed": text})

    return [unmasked(condition) for condition in conditions]


def exceptions_as_typed(case: Case, typed: list[Condition]) -> list[PolicyException]:
    """The loan's exceptions, with each added condition as `as_typed` gave it."""
    labels = (condition.label for condition in waived_additions(typed))
    return [
        each.model_copy(update={"actual": next(labels)}) if each.rule == ADDED_CONDITION else each
        for each in map(PolicyException.model_validate, case.exceptions)
    ]


def still_needed(case: Case) -> tuple[str, ...]:
    """As the applicant reads it. One document may meet several conditions, and is named once."""
    return tuple(dict.fromkeys(each.needed for each in as_typed(open_conditions(case))))


def add_condition(
    file: CaseFile, name: str, needed: str, typed_in: tuple[str, int] | None = None
) -> None:
    """Replaces any of the same name. `needed` is what the applicant will read, and is masked here.

    It stays from round to round until a person clears or waives it.
    """
    text = file.mask.prose(needed)
    added = Condition(name=name, label=text, needed=text, typed_in=typed_in)
    _store(file, [*(each for each in conditions_of(file.case) if each.name != name), added])


def settle_conditions(file: CaseFile, names: Collection[str], standing: Standing, by: str) -> None:
    conditions = conditions_of(file.case)
    _store(file, (each.now(standing, by) if each.name in names else each for each in conditions))


def follow_rules(file: CaseFile, loan: Assessment, by: str = "") -> None:
    """Opens and clears the rules' conditions to match the loan."""
    _store(file, following_rules(conditions_of(file.case), loan, by))


def _store(file: CaseFile, conditions: Iterable[Condition]) -> None:
    stored = [condition.as_json() for condition in conditions]
    if stored != file.case.conditions:
        file.case.conditions = stored
        file.mark_changed()
