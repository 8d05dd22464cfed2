"""An applicant gets a key and a position, and keeps each correction of a name or address."""

from django.db import migrations, models

# Existing applicants keep their case's id as their own, since audit events name them by it.
OWN_KEY = """
ALTER TABLE applicants
    ADD id text COLLATE "C" NOT NULL GENERATED ALWAYS AS (case_id) STORED,
    DROP CONSTRAINT applicants_pkey;
ALTER TABLE applicants ALTER id DROP EXPRESSION, ADD PRIMARY KEY (id);
"""

# The one change allowed is a correction: one more entry, which holds the values that it replaces.
GUARD = """
CREATE OR REPLACE TRIGGER guarded BEFORE UPDATE ON applicants FOR EACH ROW WHEN (
    (OLD.id, OLD.case_id, OLD.position, OLD.lender_id, OLD.fingerprint, OLD.former_addresses)
    <> (NEW.id, NEW.case_id, NEW.position, NEW.lender_id, NEW.fingerprint, NEW.former_addresses)
    OR (OLD.name, OLD.address, OLD.corrections) <> (NEW.name, NEW.address, NEW.corrections)
    AND (NEW.corrections - (-1), NEW.corrections -> (-1) -> 'before') IS DISTINCT FROM
        (OLD.corrections, jsonb_build_object('name', OLD.name, 'address', OLD.address))
) EXECUTE FUNCTION refuse_change()
"""


class Migration(migrations.Migration):
    dependencies = [("underwriting", "0004_actions_declared_in_code")]
    operations = [
        migrations.RunSQL(
            OWN_KEY,
            state_operations=[
                migrations.AlterField(
                    "applicant",
                    "case",
                    models.ForeignKey(
                        "underwriting.case",
                        models.PROTECT,
                        db_index=False,
                        related_name="applicants",
                    ),
                ),
                migrations.AddField(
                    "applicant",
                    "id",
                    models.TextField(primary_key=True, serialize=False, db_collation="C"),
                ),
            ],
        ),
        migrations.AddField(
            "applicant",
            "position",
            models.PositiveSmallIntegerField(choices=[(1, "First"), (2, "Second")], default=1),
        ),
        migrations.AddField("applicant", "corrections", models.JSONField(default=list)),
        migrations.AddConstraint(
            "applicant",
            models.UniqueConstraint(fields=("case", "position"), name="one_applicant_a_position"),
        ),
        migrations.RunSQL(GUARD),
        migrations.AlterField(
            "event",
            "kind",
            models.TextField(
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
                    ("applicant_corrected", "Applicant's name or address corrected"),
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
    ]
