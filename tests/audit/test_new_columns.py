"""The record can gain columns: old signatures hold, and the new columns are vouched for."""

from contextlib import contextmanager

import pytest
from django.apps import apps
from django.db import connection, models, transaction
from django.db.migrations import AddField, AlterField, RemoveField, RenameField
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.state import ProjectState

from tests.support.audit import tamper
from tests.support.cases import assessed
from underwriting.compliance.audit.verify import VOUCHED, verify_cases
from underwriting.models import Case, Event, PolicyVersion, Review, TypedCommand
from underwriting.plumbing import prepared
from underwriting.record import chain, rows, signatures
from underwriting.record.casefile import open_case

# A field, and values other than its default, in SQL.
NEW_COLUMNS = [
    (lambda: models.BooleanField(default=False, null=True), ["true", "NULL"]),
    (lambda: models.BooleanField(default=True), ["false"]),
    (lambda: models.DecimalField(max_digits=5, decimal_places=2, default=0), ["1"]),
    (lambda: models.IntegerField(null=True), ["0"]),
    (lambda: models.TextField(default="usual"), ["''"]),
    (lambda: models.JSONField(default=list), ["'[0]'", "'{}'", "'null'"]),
    (lambda: models.JSONField(default=dict), ["'[]'"]),
]


def forget_columns(model):
    model._meta._expire_cache()
    for cached in (*vars(rows).values(), *vars(signatures).values(), *vars(prepared).values()):
        getattr(cached, "cache_clear", lambda: None)()


@contextmanager
def new_column(model, field):
    model.add_to_class("later", field)
    forget_columns(model)
    try:
        with transaction.atomic():
            connection.check_constraints()
            with connection.schema_editor() as editor:
                editor.add_field(model, field)
            yield
            transaction.set_rollback(True)
    finally:
        model._meta.local_fields.remove(field)
        del model.later
        forget_columns(model)


@pytest.mark.parametrize("form", ["1", "2"])
@pytest.mark.parametrize("model", [Case, Review, Event])
def test_a_new_column_leaves_old_rows_intact_until_it_is_altered(
    policy, settings, monkeypatch, model, form
):
    signer = signatures.Signer(settings.AUDIT_KEYS[0], form)
    monkeypatch.setattr(chain, "current_signer", lambda: signer)
    case = assessed()
    for field, other_values in NEW_COLUMNS:
        with new_column(model, field()):
            assert verify_cases([case.id]) == []
            for value in other_values:
                tamper(f"UPDATE {model._meta.db_table} SET later = {value}")
                assert verify_cases([case.id]), value


def test_a_list_that_is_emptied_with_a_tuple_does_not_look_tampered_with(policy):
    case = assessed()
    with open_case(case.id) as file:
        file.case.adjusted_by = ()
    assert verify_cases([case.id]) == []


def test_no_migration_renames_or_drops_a_signed_field_or_gives_it_another_default():
    """Any of these would make every stored row look tampered with."""
    signed = {
        (model._meta.model_name, model._meta.get_field(name).name)
        for model in (Case, Event, PolicyVersion, TypedCommand, *VOUCHED)
        for name in signatures.vouched_fields(model)
    } | {("case", Case._meta.get_field(name).name) for name in signatures.sealed_fields()}
    signed_models = {model for model, _ in signed}
    graph, state, compared = MigrationLoader(None).graph, ProjectState(), set()
    for app, name in graph.forwards_plan(*graph.leaf_nodes("underwriting")):
        for step in graph.nodes[app, name].operations:
            if isinstance(step, RemoveField | RenameField):
                assert step.model_name_lower not in signed_models or is_unsigned(step), name
            if isinstance(step, AddField | AlterField) and not step.preserve_default:
                assert (step.model_name_lower, step.name) not in signed, name
            step.state_forwards(app, state)
        for model, field in signed:
            then = state.models.get(("underwriting", model))
            if then and field in then.fields:
                today = apps.get_model("underwriting", model)._meta.get_field(field)
                assert then.fields[field].default == today.default, (name, model, field)
                compared.add((model, field))
    assert compared == signed


def is_unsigned(step):
    return step.model_name_lower == "case" and step.name in Case.UNSEALED_FIELDS
