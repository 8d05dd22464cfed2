"""Documents, their files and readings, and the income that was confirmed from them."""

import uuid

import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

# A file and its reading may go only with their case, or once withdrawn from a case with no hold.
GUARDS = """
CREATE FUNCTION refuse_unless_withdrawn() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF current_user = 'underwriting_purge' OR EXISTS (
        SELECT FROM documents JOIN agent_runs ON agent_runs.id = documents.case_id
        WHERE documents.id = OLD.id AND withdrawn AND NOT on_hold
    ) THEN
        RETURN OLD;
    END IF;
    RAISE EXCEPTION 'This % of % is refused: the record is permanent', TG_OP, TG_TABLE_NAME
        USING ERRCODE = 'restrict_violation';
END $$;

CREATE TRIGGER permanent BEFORE DELETE OR TRUNCATE ON documents EXECUTE FUNCTION refuse_change();
CREATE TRIGGER guarded BEFORE UPDATE ON documents FOR EACH ROW
    WHEN (OLD.withdrawn OR to_jsonb(OLD) - 'withdrawn' <> to_jsonb(NEW) - 'withdrawn')
    EXECUTE FUNCTION refuse_change();

CREATE TRIGGER permanent BEFORE UPDATE OR TRUNCATE ON document_files
    EXECUTE FUNCTION refuse_change();
CREATE TRIGGER guarded BEFORE DELETE ON document_files FOR EACH ROW
    EXECUTE FUNCTION refuse_unless_withdrawn();

CREATE TRIGGER permanent BEFORE UPDATE OR TRUNCATE ON document_readings
    EXECUTE FUNCTION refuse_change();
CREATE TRIGGER guarded BEFORE DELETE ON document_readings FOR EACH ROW
    EXECUTE FUNCTION refuse_unless_withdrawn();

-- These formats are compressed already.
ALTER TABLE document_files ALTER content SET STORAGE EXTERNAL;
"""


class Migration(migrations.Migration):
    dependencies = [
        ("underwriting", "0010_api_and_webhooks"),
    ]

    operations = [
        migrations.AddField(
            model_name="case",
            name="confirmed_income",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="case",
            name="document_count",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AlterField(
            model_name="event",
            name="kind",
            field=models.TextField(
                choices=[
                    ("received", "Application received"),
                    ("started", "Assessment started"),
                    ("tool_called", "Tool call"),
                    ("message", "Message"),
                    ("review_opened", "Review opened"),
                    ("round_started", "New round"),
                    ("blocked", "Blocked"),
                    ("resumed", "Resumed"),
                    ("escalated", "Overdue: escalated to supervisors"),
                    ("awaiting_applicant", "Waiting on the applicant"),
                    ("closed", "Case closed"),
                    ("conflict", "Conflicting write refused"),
                    ("repaired", "Repaired by the reconciler"),
                    ("command_accepted", "Command accepted"),
                    ("command_rejected", "Command rejected"),
                    ("decided", "Decision recorded"),
                    ("proposal_voided", "Request for a second signature voided"),
                    ("claimed", "Claimed"),
                    ("released", "Released"),
                    ("reassigned", "Reassigned"),
                    ("noted", "Note added"),
                    ("viewed", "Case opened"),
                    ("document_added", "Document added"),
                    ("document_read", "Document read"),
                    ("document_withdrawn", "Document withdrawn"),
                    ("applicant_corrected", "Applicant's name or address corrected"),
                    ("items_corrected", "Items asked for corrected"),
                    ("notice_facts_entered", "Details for the notice entered"),
                    ("notice_issued", "Notice issued"),
                    ("notice_sent", "Notice sent"),
                    ("hold_changed", "Legal hold changed"),
                    ("intake", "Applications taken in"),
                    ("policy_drafted", "Policy draft changed"),
                    ("policy_published", "Policy published"),
                    ("roles_changed", "Roles or limit changed"),
                    ("setting_changed", "Setting changed"),
                    ("exported", "Exported"),
                    ("purged", "Cases purged"),
                ]
            ),
        ),
        migrations.CreateModel(
            name="Document",
            fields=[
                ("id", models.TextField(db_collation="C", primary_key=True, serialize=False)),
                ("number", models.PositiveIntegerField()),
                ("sha256", models.TextField()),
                ("media_type", models.TextField()),
                ("size_bytes", models.PositiveIntegerField()),
                ("pages", models.PositiveSmallIntegerField()),
                ("added_by", models.TextField()),
                ("added_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("withdrawn", models.BooleanField(default=False)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="documents",
                        to="underwriting.case",
                    ),
                ),
            ],
            options={
                "db_table": "documents",
            },
        ),
        migrations.CreateModel(
            name="DocumentFile",
            fields=[
                ("id", models.TextField(db_collation="C", primary_key=True, serialize=False)),
                ("name", models.TextField()),
                ("content", models.BinaryField()),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="document_files",
                        to="underwriting.case",
                    ),
                ),
            ],
            options={
                "db_table": "document_files",
            },
        ),
        migrations.CreateModel(
            name="DocumentReading",
            fields=[
                ("id", models.TextField(db_collation="C", primary_key=True, serialize=False)),
                ("result", models.JSONField()),
                (
                    "fingerprints",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), default=list, size=None
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="document_readings",
                        to="underwriting.case",
                    ),
                ),
            ],
            options={
                "db_table": "document_readings",
            },
        ),
        migrations.CreateModel(
            name="UnreadDocument",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "document",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="underwriting.document",
                    ),
                ),
            ],
            options={
                "db_table": "unread_documents",
            },
        ),
        migrations.AddConstraint(
            model_name="document",
            constraint=models.UniqueConstraint(
                condition=models.Q(("withdrawn", False)),
                fields=("sha256", "case"),
                name="one_copy_of_a_file",
            ),
        ),
        migrations.AddIndex(
            model_name="documentreading",
            index=django.contrib.postgres.indexes.GinIndex(
                fields=["fingerprints"], name="readings_by_fingerprint"
            ),
        ),
        migrations.RunSQL([GUARDS]),
    ]
