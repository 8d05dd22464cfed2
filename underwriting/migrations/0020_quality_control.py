"""The shares, the draw, and the second person's answer and findings."""

from decimal import Decimal

import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

GUARDS = """
CREATE TRIGGER permanent BEFORE DELETE OR TRUNCATE ON quality_reviews
    EXECUTE FUNCTION refuse_change();
CREATE TRIGGER guarded BEFORE UPDATE ON quality_reviews FOR EACH ROW
    WHEN (to_jsonb(OLD) - 'holder' - 'taken_at' <> to_jsonb(NEW) - 'holder' - 'taken_at')
    EXECUTE FUNCTION refuse_change();
CREATE TRIGGER permanent BEFORE UPDATE OR DELETE OR TRUNCATE ON quality_answers
    EXECUTE FUNCTION refuse_change();
CREATE TRIGGER permanent BEFORE UPDATE OR DELETE OR TRUNCATE ON quality_findings
    EXECUTE FUNCTION refuse_change();
"""


class Migration(migrations.Migration):
    dependencies = [
        ("underwriting", "0019_referrals_and_team_indexes"),
    ]

    operations = [
        migrations.CreateModel(
            name="QualityLot",
            fields=[
                (
                    "decision",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="underwriting.decision",
                    ),
                ),
                ("number", models.PositiveSmallIntegerField()),
                ("case_as_decided", models.JSONField()),
            ],
            options={
                "db_table": "quality_lots",
            },
        ),
        migrations.AddField(
            model_name="user",
            name="holds_quality_review",
            field=models.BooleanField(default=False, editable=False),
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
            name="QualityReview",
            fields=[
                ("id", models.TextField(db_collation="C", primary_key=True, serialize=False)),
                (
                    "group",
                    models.TextField(
                        choices=[
                            ("ordinary", "Ordinary"),
                            ("batch", "Signed in a batch"),
                            ("exception", "Exception or override"),
                        ]
                    ),
                ),
                (
                    "share",
                    models.DecimalField(
                        decimal_places=1,
                        max_digits=4,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(100),
                        ],
                        verbose_name="share (%)",
                    ),
                ),
                ("case_as_decided", models.JSONField()),
                ("drawn_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("holder", models.TextField(default="")),
                ("taken_at", models.DateTimeField(null=True)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="quality_reviews",
                        to="underwriting.case",
                    ),
                ),
                (
                    "decision",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="underwriting.decision",
                    ),
                ),
            ],
            options={
                "db_table": "quality_reviews",
            },
        ),
        migrations.CreateModel(
            name="QualityFinding",
            fields=[
                ("id", models.TextField(db_collation="C", primary_key=True, serialize=False)),
                (
                    "severity",
                    models.TextField(
                        choices=[
                            ("none", "Nothing wrong"),
                            ("minor", "Minor fault"),
                            ("serious", "Serious fault"),
                        ]
                    ),
                ),
                ("text", models.TextField(default="")),
                ("noted_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="quality_findings",
                        to="underwriting.case",
                    ),
                ),
                (
                    "quality_review",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="finding",
                        to="underwriting.qualityreview",
                    ),
                ),
            ],
            options={
                "db_table": "quality_findings",
            },
        ),
        migrations.CreateModel(
            name="QualityAnswer",
            fields=[
                ("id", models.TextField(db_collation="C", primary_key=True, serialize=False)),
                (
                    "choice",
                    models.TextField(
                        choices=[
                            ("approve", "Approve"),
                            ("approve_with_conditions", "Approve with conditions"),
                            ("counteroffer", "Counteroffer"),
                            ("deny", "Deny"),
                        ]
                    ),
                ),
                ("rationale", models.TextField()),
                ("had_looked", models.BooleanField()),
                ("answered_by", models.TextField()),
                ("answered_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="quality_answers",
                        to="underwriting.case",
                    ),
                ),
                (
                    "quality_review",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="answer",
                        to="underwriting.qualityreview",
                    ),
                ),
            ],
            options={
                "db_table": "quality_answers",
            },
        ),
        migrations.CreateModel(
            name="QualityShares",
            fields=[
                (
                    "id",
                    models.PositiveSmallIntegerField(
                        default=1, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "ordinary",
                    models.DecimalField(
                        decimal_places=1,
                        default=Decimal("0"),
                        max_digits=4,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(100),
                        ],
                        verbose_name="ordinary decisions (%)",
                    ),
                ),
                (
                    "batch",
                    models.DecimalField(
                        decimal_places=1,
                        default=Decimal("0"),
                        max_digits=4,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(100),
                        ],
                        verbose_name="approvals signed in a batch (%)",
                    ),
                ),
                (
                    "exception",
                    models.DecimalField(
                        decimal_places=1,
                        default=Decimal("0"),
                        max_digits=4,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(100),
                        ],
                        verbose_name="exceptions and overrides (%)",
                    ),
                ),
            ],
            options={
                "verbose_name": "quality control shares",
                "verbose_name_plural": "quality control shares",
                "db_table": "quality_shares",
                "constraints": [
                    models.CheckConstraint(condition=models.Q(("id", 1)), name="one_set_of_shares")
                ],
            },
        ),
        migrations.RunSQL([GUARDS]),
    ]
