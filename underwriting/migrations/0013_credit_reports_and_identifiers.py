"""Credit reports in full, the order for one, and an applicant's encrypted identifiers."""

import django.db.models.deletion
from django.db import migrations, models

# Only a wrapped key may change freely. Identifiers change as a name does: by a correction that
# holds what they were.
GUARDS = """
CREATE OR REPLACE TRIGGER guarded BEFORE UPDATE ON applicants FOR EACH ROW WHEN (
    (OLD.id, OLD.case_id, OLD.position, OLD.lender_id, OLD.fingerprint, OLD.former_addresses)
    <> (NEW.id, NEW.case_id, NEW.position, NEW.lender_id, NEW.fingerprint, NEW.former_addresses)
    OR (OLD.name, OLD.address, OLD.identifiers, OLD.corrections)
    <> (NEW.name, NEW.address, NEW.identifiers, NEW.corrections)
    AND (NEW.corrections - (-1), NEW.corrections -> (-1) -> 'before') IS DISTINCT FROM (
        OLD.corrections,
        jsonb_strip_nulls(jsonb_build_object(
            'name', OLD.name, 'address', OLD.address, 'identifiers', nullif(OLD.identifiers, '')
        ))
    )
) EXECUTE FUNCTION refuse_change();

CREATE TRIGGER permanent BEFORE DELETE OR TRUNCATE ON bureau_reports
    EXECUTE FUNCTION refuse_change();
CREATE TRIGGER guarded BEFORE UPDATE ON bureau_reports FOR EACH ROW
    WHEN (to_jsonb(OLD) - 'wrapped_key' <> to_jsonb(NEW) - 'wrapped_key')
    EXECUTE FUNCTION refuse_change();
"""


class Migration(migrations.Migration):
    dependencies = [
        ("underwriting", "0012_one_case_for_each_reference"),
    ]

    operations = [
        migrations.CreateModel(
            name="BureauReport",
            fields=[
                ("id", models.TextField(db_collation="C", primary_key=True, serialize=False)),
                ("position", models.PositiveIntegerField()),
                ("attached_by", models.TextField(default="")),
                ("summary", models.JSONField()),
                ("lines", models.JSONField()),
                ("original", models.TextField(default="")),
                ("original_sha256", models.TextField(default="")),
                ("wrapped_key", models.TextField(default="")),
            ],
            options={
                "db_table": "bureau_reports",
            },
        ),
        migrations.RemoveConstraint(
            model_name="case",
            name="case_has_cause_when_blocked",
        ),
        migrations.AddField(
            model_name="applicant",
            name="identifiers",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="applicant",
            name="wrapped_key",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="case",
            name="credit_order",
            field=models.JSONField(default=dict),
        ),
        migrations.AlterField(
            model_name="case",
            name="blocked_on",
            field=models.TextField(
                choices=[
                    ("evidence", "Evidence unavailable"),
                    ("credit_order", "Credit order needs a person"),
                    ("policy", "No valid policy"),
                    ("purpose", "Purpose not in the policy"),
                    ("fault", "Processing fault"),
                    ("diverged", "Decision missing from the database"),
                ],
                default="",
            ),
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
                    ("applicant_corrected", "Applicant's details corrected"),
                    ("items_corrected", "Items asked for corrected"),
                    ("ordering", "Ordering a credit report"),
                    ("ordered", "Credit report ordered"),
                    ("report_kept", "Credit report received"),
                    ("report_viewed", "Original credit report opened"),
                    ("evidence_skipped", "Check skipped"),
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
        migrations.AddConstraint(
            model_name="case",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        (
                            "blocked_on__in",
                            ["evidence", "credit_order", "policy", "purpose", "fault", "diverged"],
                        ),
                        ("status", "blocked"),
                    ),
                    models.Q(models.Q(("status", "blocked"), _negated=True), ("blocked_on", "")),
                    _connector="OR",
                ),
                name="case_has_cause_when_blocked",
            ),
        ),
        migrations.AddField(
            model_name="bureaureport",
            name="case",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="bureau_reports",
                to="underwriting.case",
            ),
        ),
        migrations.RunSQL(GUARDS),
    ]
