"""Texts of a lender's own fields that analysts may not see, and who saw a case in a list."""

import django.db.models.deletion
from django.db import migrations, models

GUARD = """
CREATE TRIGGER permanent BEFORE UPDATE OR DELETE OR TRUNCATE ON own_texts
    EXECUTE FUNCTION refuse_change();
"""


class Migration(migrations.Migration):
    dependencies = [
        ("underwriting", "0031_restores_and_quicker_search"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="user",
            name="holds_quality_review",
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
                    ("text_kept", "A field's text kept from analysts"),
                    ("evidence_skipped", "Check skipped"),
                    ("notice_facts_entered", "Details for the notice entered"),
                    ("notice_issued", "Notice issued"),
                    ("notice_sent", "Notice sent"),
                    ("notice_left_to_lender", "Approval not mailed"),
                    ("hold_changed", "Legal hold changed"),
                    ("quality_drawn", "Drawn for quality control"),
                    ("quality_viewed", "Evidence opened for quality control"),
                    ("quality_handed_back", "Quality review handed back"),
                    ("quality_answered", "Quality review answered"),
                    ("quality_finished", "Quality review finished"),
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
            name="OwnText",
            fields=[
                ("id", models.TextField(db_collation="C", primary_key=True, serialize=False)),
                ("text", models.TextField()),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="own_texts",
                        to="underwriting.case",
                    ),
                ),
            ],
            options={
                "db_table": "own_texts",
            },
        ),
        migrations.CreateModel(
            name="QualityGlimpse",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("actor", models.TextField()),
                ("at", models.DateTimeField()),
                (
                    "case",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="underwriting.case",
                    ),
                ),
            ],
            options={
                "db_table": "quality_glimpses",
                "constraints": [
                    models.UniqueConstraint(fields=("case", "actor"), name="one_glimpse_each")
                ],
            },
        ),
        migrations.RunSQL([GUARD]),
    ]
