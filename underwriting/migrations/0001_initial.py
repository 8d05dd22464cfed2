import datetime

import django.contrib.auth.models
import django.contrib.auth.validators
import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.contrib.postgres.search
import django.db.models.deletion
import django.db.models.functions.comparison
import django.utils.timezone
from django.db import migrations, models

import underwriting.models.search


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
    ]

    operations = [
        migrations.CreateModel(
            name="Case",
            fields=[
                ("id", models.TextField(db_collation="C", primary_key=True, serialize=False)),
                ("event_count", models.PositiveIntegerField(default=0)),
                ("audit_head", models.TextField(default="")),
                ("audit_seal", models.TextField(default="")),
                ("reference", models.TextField(db_collation="C", unique=True)),
                ("purpose", models.TextField()),
                ("amount", models.DecimalField(decimal_places=2, max_digits=14)),
                ("term_months", models.PositiveSmallIntegerField(null=True)),
                ("annual_rate", models.DecimalField(decimal_places=4, max_digits=7, null=True)),
                ("stated_annual_income", models.DecimalField(decimal_places=2, max_digits=14)),
                ("supplied", models.JSONField(default=dict)),
                ("received_on", models.DateField()),
                ("source", models.TextField(choices=[("form", "Form"), ("import", "Import")])),
                ("entered_by", models.TextField(default="")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "status",
                    models.TextField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Gathering evidence"),
                            ("awaiting_review", "Awaiting review"),
                            ("awaiting_applicant", "Waiting on applicant"),
                            ("blocked", "Blocked"),
                            ("completed", "Completed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="queued",
                    ),
                ),
                ("status_since", models.DateTimeField(default=django.utils.timezone.now)),
                ("milliseconds_by_status", models.JSONField(default=dict)),
                ("round", models.PositiveIntegerField(default=1)),
                ("revision", models.PositiveIntegerField(default=0)),
                ("attempt_count", models.PositiveIntegerField(default=0)),
                (
                    "outcome",
                    models.TextField(
                        choices=[
                            ("approved", "Approved"),
                            ("denied", "Denied"),
                            ("withdrawn", "Withdrawn"),
                            ("incomplete", "Incomplete"),
                        ],
                        default="",
                    ),
                ),
                ("closed_at", models.DateTimeField(null=True)),
                (
                    "blocked_on",
                    models.TextField(
                        choices=[
                            ("evidence", "Evidence unavailable"),
                            ("policy", "No valid policy"),
                            ("purpose", "Purpose not in the policy"),
                            ("fault", "Processing fault"),
                            ("diverged", "Decision missing from the database"),
                        ],
                        default="",
                    ),
                ),
                ("blocked_detail", models.TextField(default="")),
                ("wake_at", models.DateTimeField(null=True)),
                ("adjustments", models.JSONField(default=dict)),
                ("adjusted_by", models.JSONField(default=list)),
                ("evidence_to_refresh", models.JSONField(default=list)),
                ("evidence_waived", models.JSONField(default=list)),
                ("evidence_failures", models.PositiveIntegerField(default=0)),
                (
                    "recommendation",
                    models.TextField(
                        choices=[
                            ("approve", "Approve"),
                            ("refer", "Refer"),
                            ("decline", "Decline"),
                        ],
                        default="",
                    ),
                ),
                ("main_concern", models.TextField(default="")),
                ("credit_score", models.PositiveSmallIntegerField(null=True)),
                (
                    "monthly_payment",
                    models.DecimalField(decimal_places=2, max_digits=14, null=True),
                ),
                (
                    "dti",
                    models.DecimalField(
                        decimal_places=8, max_digits=26, null=True, verbose_name="DTI"
                    ),
                ),
                ("owner", models.TextField(default="")),
                ("escalated_at", models.DateTimeField(null=True)),
                ("fraud_alert", models.BooleanField(default=False)),
                ("identity_verified_by", models.TextField(default="")),
                ("decision_count", models.PositiveIntegerField(default=0)),
                ("due_on", models.DateField(null=True)),
                (
                    "notice_owed",
                    models.TextField(
                        choices=[
                            ("approval", "Approval"),
                            ("adverse_action", "Adverse action"),
                            ("counteroffer", "Counteroffer"),
                            ("incompleteness", "Incomplete application"),
                        ],
                        default="",
                    ),
                ),
                ("notified_on", models.DateField(null=True)),
                ("on_hold", models.BooleanField(default=False, verbose_name="on legal hold")),
            ],
            options={
                "db_table": "agent_runs",
            },
        ),
        migrations.CreateModel(
            name="Command",
            fields=[
                ("id", models.TextField(db_collation="C", primary_key=True, serialize=False)),
                ("review_id", models.TextField()),
                (
                    "action",
                    models.TextField(
                        choices=[
                            ("approve", "approved the loan"),
                            ("deny", "denied the loan"),
                            ("counteroffer", "made a counteroffer"),
                            ("request_more_info", "asked for more information"),
                            ("ask_applicant", "asked the applicant for items"),
                            ("reassess", "had the case re-assessed under the current policy"),
                            ("countersign", "gave the second signature"),
                            ("return_proposal", "refused the second signature"),
                            ("verify_identity", "recorded that identity was verified"),
                            ("record_reply", "recorded the applicant's reply"),
                            ("accept_offer", "recorded that the counteroffer was accepted"),
                            ("refuse_offer", "recorded that the counteroffer was refused"),
                            ("take", "took the case without the missing evidence"),
                            ("retry", "retried the case"),
                            ("withdraw", "recorded that the applicant withdrew"),
                            ("cancel", "cancelled the case"),
                        ]
                    ),
                ),
                ("actor", models.TextField()),
                ("rationale", models.TextField()),
                ("arguments", models.JSONField(default=dict)),
                ("submitted_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "status",
                    models.TextField(
                        choices=[
                            ("pending", "Recording"),
                            ("accepted", "Accepted"),
                            ("rejected", "Rejected"),
                        ],
                        default="pending",
                    ),
                ),
                (
                    "ground",
                    models.TextField(
                        choices=[
                            ("done", "Done"),
                            ("proposed", "Waits for a second signature"),
                            ("stale", "The case had moved on"),
                            ("raced", "Another command came first"),
                            ("not_owner", "The case is someone else's"),
                            ("no_authority", "Outside the sender's authority"),
                            ("not_allowed", "Not allowed on this case"),
                            ("fault", "Processing fault"),
                        ],
                        default="",
                    ),
                ),
                ("reason", models.TextField(default="")),
                ("settled_at", models.DateTimeField(null=True)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="commands",
                        to="underwriting.case",
                    ),
                ),
            ],
            options={
                "db_table": "agent_commands",
            },
        ),
        migrations.CreateModel(
            name="CreditBureau",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200, unique=True)),
                ("address", models.TextField(max_length=300)),
                (
                    "phone",
                    models.CharField(
                        help_text="Toll-free, for a nationwide bureau.", max_length=40
                    ),
                ),
                ("active", models.BooleanField(default=True)),
                ("last_used_at", models.DateTimeField(editable=False, null=True)),
            ],
            options={
                "db_table": "credit_bureaus",
                "ordering": [
                    models.OrderBy(models.F("last_used_at"), descending=True, nulls_last=True),
                    "name",
                ],
            },
        ),
        migrations.CreateModel(
            name="DenialReason",
            fields=[
                ("code", models.SlugField(primary_key=True, serialize=False)),
                (
                    "text",
                    models.CharField(help_text="As the applicant will read it.", max_length=200),
                ),
                ("active", models.BooleanField(default=True)),
            ],
            options={
                "db_table": "denial_reasons",
                "ordering": ["text"],
            },
        ),
        migrations.CreateModel(
            name="Divergence",
            fields=[
                ("case_id", models.TextField(db_collation="C", primary_key=True, serialize=False)),
                (
                    "kind",
                    models.TextField(
                        choices=[
                            ("no_workflow", "Case with no workflow"),
                            ("no_case", "Workflow with no case"),
                            ("workflow_ended", "Workflow ended under an open case"),
                            ("workflow_stuck", "Workflow that cannot proceed"),
                            ("projection_behind", "Database behind the history"),
                            ("history_behind", "Database effect missing from the history"),
                            ("unanswered_command", "Unanswered command"),
                            ("lost_decision", "Decision missing from the database"),
                        ]
                    ),
                ),
                ("detail", models.TextField()),
                ("next_step", models.TextField()),
                ("first_seen", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "db_table": "divergences",
            },
        ),
        migrations.CreateModel(
            name="Feed",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("on", models.BooleanField()),
                ("destination", models.TextField()),
                ("polled_at", models.DateTimeField(null=True)),
                ("last_batch_at", models.DateTimeField(null=True)),
                ("last_batch_rows", models.BigIntegerField(default=0)),
                ("last_error", models.TextField(default="")),
            ],
            options={
                "db_table": "feed",
            },
        ),
        migrations.CreateModel(
            name="FeedTable",
            fields=[
                ("name", models.TextField(primary_key=True, serialize=False)),
                ("needs_snapshot", models.BooleanField(default=True)),
                ("shape", models.TextField(default="")),
                ("written", models.BigIntegerField(default=0)),
                (
                    "claimed",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(), default=list, size=None
                    ),
                ),
                ("claimed_through", models.BigIntegerField(default=0)),
            ],
            options={
                "db_table": "feed_tables",
            },
        ),
        migrations.CreateModel(
            name="Installation",
            fields=[
                ("id", models.TextField(db_collation="C", primary_key=True, serialize=False)),
                ("event_count", models.PositiveIntegerField(default=0)),
                ("audit_head", models.TextField(default="")),
                ("audit_seal", models.TextField(default="")),
            ],
            options={
                "db_table": "installation",
            },
        ),
        migrations.CreateModel(
            name="NoticeWording",
            fields=[
                (
                    "kind",
                    models.TextField(
                        choices=[
                            ("approval", "Approval"),
                            ("adverse_action", "Adverse action"),
                            ("counteroffer", "Counteroffer"),
                            ("incompleteness", "Incomplete application"),
                        ],
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("opening", models.TextField(max_length=2000)),
                ("closing", models.TextField(blank=True, max_length=2000)),
            ],
            options={
                "verbose_name_plural": "notice wording",
                "db_table": "notice_wording",
                "ordering": ["kind"],
            },
        ),
        migrations.CreateModel(
            name="Reconciliation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("started_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                ("changes_read_to", models.DateTimeField(null=True)),
                ("open_cases", models.PositiveIntegerField(default=0)),
                ("repaired", models.PositiveIntegerField(default=0)),
                ("claimed_until", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "db_table": "reconciliation",
            },
        ),
        migrations.CreateModel(
            name="Tombstone",
            fields=[
                ("case_id", models.TextField(db_collation="C", primary_key=True, serialize=False)),
                ("purged_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "db_table": "tombstones",
            },
        ),
        migrations.CreateModel(
            name="UnfinishedPurge",
            fields=[
                ("case_id", models.TextField(db_collation="C", primary_key=True, serialize=False)),
            ],
            options={
                "db_table": "unfinished_purges",
            },
        ),
        migrations.CreateModel(
            name="WorkerHealth",
            fields=[
                ("name", models.TextField(primary_key=True, serialize=False)),
                ("started_at", models.DateTimeField()),
                ("seen_at", models.DateTimeField()),
                ("temporal_reachable", models.BooleanField()),
                (
                    "database_trouble",
                    models.TextField(
                        choices=[
                            ("unreachable", "Database unreachable"),
                            ("login", "Database login refused"),
                            ("refusing", "Database refusing work"),
                        ],
                        default="",
                    ),
                ),
                ("trouble_began_at", models.DateTimeField(null=True)),
                ("trouble_ended_at", models.DateTimeField(null=True)),
            ],
            options={
                "db_table": "worker_health",
            },
        ),
        migrations.CreateModel(
            name="User",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                (
                    "last_login",
                    models.DateTimeField(blank=True, null=True, verbose_name="last login"),
                ),
                (
                    "is_superuser",
                    models.BooleanField(
                        default=False,
                        help_text="Designates that this user has all permissions without explicitly assigning them.",
                        verbose_name="superuser status",
                    ),
                ),
                (
                    "username",
                    models.CharField(
                        error_messages={"unique": "A user with that username already exists."},
                        help_text="Required. 150 characters or fewer. Letters, digits and @/./+/-/_ only.",
                        max_length=150,
                        unique=True,
                        validators=[django.contrib.auth.validators.UnicodeUsernameValidator()],
                        verbose_name="username",
                    ),
                ),
                (
                    "first_name",
                    models.CharField(blank=True, max_length=150, verbose_name="first name"),
                ),
                (
                    "last_name",
                    models.CharField(blank=True, max_length=150, verbose_name="last name"),
                ),
                (
                    "email",
                    models.EmailField(blank=True, max_length=254, verbose_name="email address"),
                ),
                (
                    "is_staff",
                    models.BooleanField(
                        default=False,
                        help_text="Designates whether the user can log into this admin site.",
                        verbose_name="staff status",
                    ),
                ),
                (
                    "is_active",
                    models.BooleanField(
                        default=True,
                        help_text="Designates whether this user should be treated as active. Unselect this instead of deleting accounts.",
                        verbose_name="active",
                    ),
                ),
                (
                    "date_joined",
                    models.DateTimeField(
                        default=django.utils.timezone.now, verbose_name="date joined"
                    ),
                ),
                (
                    "roles",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(
                            choices=[
                                ("underwriter", "Underwriter"),
                                ("supervisor", "Supervisor"),
                                ("compliance", "Compliance"),
                                ("engineer", "Engineer"),
                            ]
                        ),
                        blank=True,
                        default=list,
                        size=None,
                    ),
                ),
                (
                    "lending_limit",
                    models.DecimalField(
                        decimal_places=2,
                        default=0,
                        help_text="The largest loan that this person may approve or countersign.",
                        max_digits=14,
                    ),
                ),
                (
                    "groups",
                    models.ManyToManyField(
                        blank=True,
                        help_text="The groups this user belongs to. A user will get all permissions granted to each of their groups.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.group",
                        verbose_name="groups",
                    ),
                ),
                (
                    "user_permissions",
                    models.ManyToManyField(
                        blank=True,
                        help_text="Specific permissions for this user.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.permission",
                        verbose_name="user permissions",
                    ),
                ),
            ],
            options={
                "verbose_name": "user",
                "verbose_name_plural": "users",
                "abstract": False,
            },
            managers=[
                ("objects", django.contrib.auth.models.UserManager()),
            ],
        ),
        migrations.CreateModel(
            name="AttemptMetric",
            fields=[
                ("id", models.TextField(db_collation="C", primary_key=True, serialize=False)),
                ("activity", models.TextField()),
                ("attempt", models.PositiveIntegerField()),
                ("failure", models.TextField(default="")),
                ("duration_ms", models.BigIntegerField()),
                ("lag_ms", models.BigIntegerField(null=True)),
                (
                    "finished_at",
                    models.DateTimeField(db_index=True, default=django.utils.timezone.now),
                ),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="attempts",
                        to="underwriting.case",
                    ),
                ),
            ],
            options={
                "db_table": "agent_attempt_metrics",
            },
        ),
        migrations.CreateModel(
            name="TypedCommand",
            fields=[
                (
                    "command",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="typed",
                        serialize=False,
                        to="underwriting.command",
                    ),
                ),
                ("rationale", models.TextField()),
                ("arguments", models.JSONField(default=dict)),
            ],
            options={
                "db_table": "typed_commands",
            },
        ),
        migrations.AddField(
            model_name="case",
            name="pending_command",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="underwriting.command",
            ),
        ),
        migrations.AddField(
            model_name="case",
            name="proposal",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="underwriting.command",
            ),
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                ("id", models.TextField(db_collation="C", primary_key=True, serialize=False)),
                ("number", models.PositiveIntegerField()),
                (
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
                ("actor", models.TextField()),
                ("reason", models.TextField(default="")),
                ("data", models.JSONField(default=dict)),
                ("covers", models.JSONField(default=dict)),
                ("at", models.DateTimeField()),
                ("hash", models.TextField()),
                (
                    "case",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="events",
                        to="underwriting.case",
                    ),
                ),
            ],
            options={
                "db_table": "agent_events",
            },
        ),
        migrations.CreateModel(
            name="FeedChange",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("table_name", models.TextField(db_collation="C")),
                ("change_type", models.TextField()),
                ("image", models.TextField()),
                ("lsn", models.BigIntegerField()),
                ("xid", models.IntegerField()),
                ("captured_at", models.DateTimeField()),
            ],
            options={
                "db_table": "feed_changes",
                "indexes": [models.Index(fields=["table_name", "id"], name="changes_by_table")],
            },
        ),
        migrations.CreateModel(
            name="Lender",
            fields=[
                (
                    "id",
                    models.PositiveSmallIntegerField(
                        default=1, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(help_text="The creditor's legal name.", max_length=100)),
                ("address", models.TextField(help_text="Up to four lines.", max_length=200)),
                ("phone", models.CharField(max_length=40)),
                (
                    "agency_name",
                    models.CharField(
                        help_text="The federal agency that Appendix A of Regulation B names for this lender.",
                        max_length=200,
                        verbose_name="supervising agency",
                    ),
                ),
                (
                    "agency_address",
                    models.TextField(max_length=300, verbose_name="agency's address"),
                ),
            ],
            options={
                "verbose_name": "lender's details",
                "verbose_name_plural": "lender's details",
                "db_table": "lender",
                "constraints": [
                    models.CheckConstraint(condition=models.Q(("id", 1)), name="one_lender")
                ],
            },
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                ("id", models.TextField(db_collation="C", primary_key=True, serialize=False)),
                ("round", models.PositiveIntegerField()),
                ("position", models.PositiveIntegerField()),
                (
                    "role",
                    models.TextField(
                        choices=[
                            ("system", "System"),
                            ("user", "User"),
                            ("assistant", "Assistant"),
                            ("tool", "Tool"),
                        ]
                    ),
                ),
                ("author", models.TextField(default="")),
                ("content", models.TextField()),
                ("data", models.JSONField(default=dict)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="messages",
                        to="underwriting.case",
                    ),
                ),
            ],
            options={
                "db_table": "agent_messages",
            },
        ),
        migrations.CreateModel(
            name="Note",
            fields=[
                ("id", models.TextField(db_collation="C", primary_key=True, serialize=False)),
                ("position", models.PositiveIntegerField()),
                ("text", models.TextField()),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="notes",
                        to="underwriting.case",
                    ),
                ),
            ],
            options={
                "db_table": "notes",
            },
        ),
        migrations.CreateModel(
            name="PolicyVersion",
            fields=[
                ("number", models.PositiveIntegerField(primary_key=True, serialize=False)),
                ("content", models.JSONField()),
                ("source", models.TextField()),
                ("note", models.TextField(default="")),
                ("author", models.TextField()),
                ("published_by", models.TextField()),
                ("published_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("effective_at", models.DateTimeField()),
                ("applies_to_open_cases", models.BooleanField(default=False)),
                (
                    "settings_from",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="underwriting.policyversion",
                    ),
                ),
            ],
            options={
                "db_table": "agent_policy_versions",
            },
        ),
        migrations.CreateModel(
            name="PolicyDraft",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("content", models.JSONField()),
                ("note", models.TextField(verbose_name="reason for the change")),
                ("editors", models.JSONField(default=list)),
                ("revision", models.PositiveIntegerField(default=0)),
                (
                    "edited_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, verbose_name="last edited"
                    ),
                ),
                (
                    "state",
                    models.TextField(
                        choices=[
                            ("open", "Waits for a second person"),
                            ("published", "Published"),
                            ("discarded", "Discarded"),
                        ],
                        default="open",
                    ),
                ),
                (
                    "base",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="underwriting.policyversion",
                    ),
                ),
                (
                    "published_as",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="underwriting.policyversion",
                    ),
                ),
            ],
            options={
                "db_table": "policy_drafts",
            },
        ),
        migrations.AddField(
            model_name="case",
            name="policy_version",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="cases",
                to="underwriting.policyversion",
            ),
        ),
        migrations.CreateModel(
            name="Review",
            fields=[
                ("id", models.TextField(db_collation="C", primary_key=True, serialize=False)),
                ("round", models.PositiveIntegerField()),
                ("evidence", models.JSONField(default=dict)),
                ("missing_evidence", models.JSONField(default=list)),
                (
                    "rules_recommendation",
                    models.TextField(
                        choices=[("approve", "Approve"), ("refer", "Refer"), ("decline", "Decline")]
                    ),
                ),
                (
                    "recommendation",
                    models.TextField(
                        choices=[("approve", "Approve"), ("refer", "Refer"), ("decline", "Decline")]
                    ),
                ),
                ("memo", models.TextField(default="")),
                (
                    "memo_source",
                    models.TextField(
                        choices=[
                            ("rules", "Written from the rules"),
                            ("model", "Written by the model"),
                            ("none", "No memo: the rules' result stands in for the model"),
                        ]
                    ),
                ),
                ("memo_note", models.TextField(default="")),
                ("memo_figures", models.JSONField(default=list)),
                ("nearest_offer", models.JSONField(null=True)),
                ("changes", models.JSONField(default=list)),
                ("opened_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="reviews",
                        to="underwriting.case",
                    ),
                ),
                (
                    "policy_version",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="underwriting.policyversion",
                    ),
                ),
            ],
            options={
                "db_table": "agent_reviews",
            },
        ),
        migrations.CreateModel(
            name="NoticeFacts",
            fields=[
                ("id", models.TextField(db_collation="C", primary_key=True, serialize=False)),
                ("position", models.PositiveIntegerField()),
                ("facts", models.JSONField()),
                ("entered_by", models.TextField()),
                ("entered_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="notice_facts",
                        to="underwriting.case",
                    ),
                ),
                (
                    "review",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="underwriting.review",
                    ),
                ),
            ],
            options={
                "db_table": "notice_facts",
            },
        ),
        migrations.CreateModel(
            name="Notice",
            fields=[
                ("id", models.TextField(db_collation="C", primary_key=True, serialize=False)),
                ("number", models.PositiveIntegerField()),
                ("position", models.PositiveIntegerField()),
                (
                    "kind",
                    models.TextField(
                        choices=[
                            ("approval", "Approval"),
                            ("adverse_action", "Adverse action"),
                            ("counteroffer", "Counteroffer"),
                            ("incompleteness", "Incomplete application"),
                        ]
                    ),
                ),
                ("letter", models.JSONField()),
                ("pdf", models.BinaryField()),
                ("issued_by", models.TextField()),
                ("issued_at", models.DateTimeField()),
                ("due_on", models.DateField(null=True)),
                ("sent_on", models.DateField(null=True)),
                (
                    "sent_method",
                    models.TextField(
                        choices=[
                            ("mail", "Mail"),
                            ("hand", "Hand delivery"),
                            ("electronic", "Electronic delivery, with consent"),
                        ],
                        default="",
                    ),
                ),
                ("sent_by", models.TextField(default="")),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="notices",
                        to="underwriting.case",
                    ),
                ),
                (
                    "review",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="underwriting.review",
                    ),
                ),
            ],
            options={
                "db_table": "notices",
            },
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                ("id", models.TextField(db_collation="C", primary_key=True, serialize=False)),
                (
                    "action",
                    models.TextField(
                        choices=[
                            ("approve", "approved the loan"),
                            ("deny", "denied the loan"),
                            ("counteroffer", "made a counteroffer"),
                            ("request_more_info", "asked for more information"),
                            ("ask_applicant", "asked the applicant for items"),
                            ("reassess", "had the case re-assessed under the current policy"),
                            ("countersign", "gave the second signature"),
                            ("return_proposal", "refused the second signature"),
                            ("verify_identity", "recorded that identity was verified"),
                            ("record_reply", "recorded the applicant's reply"),
                            ("accept_offer", "recorded that the counteroffer was accepted"),
                            ("refuse_offer", "recorded that the counteroffer was refused"),
                            ("take", "took the case without the missing evidence"),
                            ("retry", "retried the case"),
                            ("withdraw", "recorded that the applicant withdrew"),
                            ("cancel", "cancelled the case"),
                        ]
                    ),
                ),
                ("decided_by", models.TextField()),
                ("countersigned_by", models.TextField(default="")),
                ("rationale", models.TextField()),
                ("recommendation", models.TextField()),
                (
                    "override",
                    models.TextField(
                        choices=[
                            ("low_side", "Low side: lent where the rules decline"),
                            ("high_side", "High side: denied where the rules approve"),
                        ],
                        default="",
                    ),
                ),
                ("reasons", models.JSONField(default=list)),
                ("respond_by", models.DateField(null=True)),
                ("decided_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("amount", models.DecimalField(decimal_places=2, max_digits=14, null=True)),
                ("term_months", models.PositiveSmallIntegerField(null=True)),
                ("annual_rate", models.DecimalField(decimal_places=4, max_digits=7, null=True)),
                (
                    "monthly_payment",
                    models.DecimalField(decimal_places=2, max_digits=14, null=True),
                ),
                (
                    "dti",
                    models.DecimalField(
                        decimal_places=8, max_digits=26, null=True, verbose_name="DTI"
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="decisions",
                        to="underwriting.case",
                    ),
                ),
                (
                    "command",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="underwriting.command",
                    ),
                ),
                (
                    "review",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, to="underwriting.review"
                    ),
                ),
            ],
            options={
                "db_table": "agent_review_decisions",
            },
        ),
        migrations.CreateModel(
            name="ToolCall",
            fields=[
                ("id", models.TextField(db_collation="C", primary_key=True, serialize=False)),
                ("round", models.PositiveIntegerField()),
                ("position", models.PositiveIntegerField()),
                (
                    "tool",
                    models.TextField(
                        choices=[
                            ("credit", "Credit check"),
                            ("income", "Income check"),
                            ("dti", "DTI calculation"),
                            ("policy", "Policy check"),
                            ("try_terms", "Other terms tried"),
                            ("nearest_offer", "Nearest approvable offer"),
                        ]
                    ),
                ),
                ("available", models.BooleanField(default=True)),
                ("arguments", models.JSONField(default=dict)),
                ("result", models.JSONField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="tool_calls",
                        to="underwriting.case",
                    ),
                ),
            ],
            options={
                "verbose_name": "evidence",
                "verbose_name_plural": "evidence",
                "db_table": "agent_tool_calls",
            },
        ),
        migrations.AddField(
            model_name="review",
            name="policy_call",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                to="underwriting.toolcall",
            ),
        ),
        migrations.CreateModel(
            name="TurnMetric",
            fields=[
                ("id", models.TextField(db_collation="C", primary_key=True, serialize=False)),
                ("round", models.PositiveIntegerField()),
                ("model", models.TextField(default="")),
                ("prompt_version", models.TextField(default="")),
                ("model_calls", models.PositiveIntegerField(default=0)),
                ("input_tokens", models.PositiveIntegerField(null=True)),
                ("output_tokens", models.PositiveIntegerField(null=True)),
                ("fell_back", models.BooleanField(default=False)),
                ("duration_ms", models.BigIntegerField()),
                (
                    "finished_at",
                    models.DateTimeField(db_index=True, default=django.utils.timezone.now),
                ),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="turns",
                        to="underwriting.case",
                    ),
                ),
            ],
            options={
                "db_table": "agent_turn_metrics",
            },
        ),
        migrations.CreateModel(
            name="WorkflowMetric",
            fields=[
                ("id", models.TextField(db_collation="C", primary_key=True, serialize=False)),
                ("rounds", models.PositiveIntegerField()),
                ("queued_ms", models.BigIntegerField()),
                ("agent_ms", models.BigIntegerField()),
                ("blocked_ms", models.BigIntegerField()),
                ("review_ms", models.BigIntegerField()),
                ("applicant_ms", models.BigIntegerField()),
                ("closed_at", models.DateTimeField(db_index=True)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="underwriting.case",
                    ),
                ),
            ],
            options={
                "db_table": "agent_workflow_metrics",
            },
        ),
        migrations.CreateModel(
            name="Applicant",
            fields=[
                (
                    "case",
                    models.OneToOneField(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        serialize=False,
                        to="underwriting.case",
                    ),
                ),
                ("name", models.TextField()),
                ("address", models.TextField(default="")),
                ("former_addresses", models.JSONField(default=list)),
                ("lender_id", models.TextField(default="", verbose_name="applicant id")),
                ("fingerprint", models.TextField()),
                (
                    "name_words",
                    models.GeneratedField(
                        db_persist=True,
                        expression=underwriting.models.search.NameWords("name"),
                        output_field=django.contrib.postgres.search.SearchVectorField(),
                    ),
                ),
            ],
            options={
                "db_table": "applicants",
                "indexes": [
                    models.Index(
                        condition=models.Q(("lender_id", ""), _negated=True),
                        fields=["lender_id"],
                        name="applicant_by_id",
                    ),
                    django.contrib.postgres.indexes.GinIndex(
                        fields=["name_words"], name="applicant_by_name"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                (
                    "case",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="underwriting.case",
                    ),
                ),
                (
                    "lane",
                    models.PositiveSmallIntegerField(
                        choices=[(0, "Command"), (1, "Form"), (2, "Bulk")]
                    ),
                ),
                ("signal", models.TextField(default="")),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("slot_until", models.DateTimeField(null=True)),
            ],
            options={
                "db_table": "deliveries",
                "indexes": [
                    models.Index(
                        condition=models.Q(("attempts", 0), ("lane", 2)),
                        fields=["due_at"],
                        name="deliveries_in_line",
                    ),
                    models.Index(
                        condition=models.Q(("lane__lt", 2), ("attempts__gt", 0), _connector="OR"),
                        fields=["lane", "due_at"],
                        name="deliveries_under_way",
                    ),
                ],
            },
        ),
        migrations.AddIndex(
            model_name="command",
            index=models.Index(fields=["submitted_at"], name="commands_by_time"),
        ),
        migrations.AddIndex(
            model_name="command",
            index=models.Index(fields=["actor", "submitted_at"], name="commands_by_actor"),
        ),
        migrations.AddIndex(
            model_name="command",
            index=models.Index(fields=["action", "submitted_at"], name="commands_by_action"),
        ),
        migrations.AddIndex(
            model_name="command",
            index=models.Index(
                condition=models.Q(("status", "rejected")),
                fields=["submitted_at"],
                name="rejected_commands",
            ),
        ),
        migrations.AddConstraint(
            model_name="command",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    (
                        "action__in",
                        [
                            "approve",
                            "deny",
                            "counteroffer",
                            "request_more_info",
                            "ask_applicant",
                            "reassess",
                            "countersign",
                            "return_proposal",
                            "verify_identity",
                            "record_reply",
                            "accept_offer",
                            "refuse_offer",
                            "take",
                            "retry",
                            "withdraw",
                            "cancel",
                        ],
                    )
                ),
                name="command_action",
            ),
        ),
        migrations.AddConstraint(
            model_name="command",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("settled_at__isnull", True), ("status", "pending")),
                    models.Q(
                        ("settled_at__isnull", False),
                        ("status__in", ["accepted", "rejected"]),
                        models.Q(("reason", ""), _negated=True),
                    ),
                    _connector="OR",
                ),
                name="command_verdict_has_a_reason",
            ),
        ),
        migrations.AddConstraint(
            model_name="command",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status", "pending")),
                fields=("case",),
                name="one_pending_command",
            ),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["case", "number"], name="events_in_order"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["at"], name="events_by_time"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(
                condition=models.Q(
                    ("kind__in", ["received", "started", "tool_called", "review_opened"]),
                    _negated=True,
                ),
                fields=["kind", "at"],
                name="rarer_events",
            ),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(
                condition=models.Q(("actor", "(system)"), _negated=True),
                fields=["actor", "at"],
                name="events_by_actor",
            ),
        ),
        migrations.AddConstraint(
            model_name="event",
            constraint=models.CheckConstraint(
                condition=models.Q(("actor", ""), _negated=True), name="event_has_an_actor"
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                models.ExpressionWrapper(
                    models.Q(("escalated_at__isnull", True)), models.BooleanField()
                ),
                django.db.models.functions.comparison.Coalesce(
                    "due_on", models.Value(datetime.date(9999, 12, 31))
                ),
                models.F("created_at"),
                models.F("id"),
                condition=models.Q(("closed_at__isnull", True)),
                include=(
                    "status",
                    "owner",
                    "proposal",
                    "pending_command",
                    "escalated_at",
                    "due_on",
                    "purpose",
                    "recommendation",
                ),
                name="open_cases_by_urgency",
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("closed_at__isnull", True)),
                fields=["status", "status_since"],
                include=("id", "blocked_on", "escalated_at", "pending_command"),
                name="open_cases_by_state",
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("closed_at__isnull", False)),
                fields=["closed_at", "id"],
                name="closed_cases",
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("closed_at__isnull", False)),
                fields=["purpose", "closed_at", "id"],
                name="closed_cases_by_purpose",
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("notice_owed", ""), _negated=True),
                fields=["due_on", "created_at", "id"],
                name="cases_that_owe_a_notice",
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(fields=["created_at", "id"], name="cases_by_time"),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(
                    ("status", "cancelled"),
                    ("outcome__in", ["withdrawn", "incomplete"]),
                    _connector="OR",
                ),
                fields=["outcome", "created_at"],
                name="cases_that_ended_undecided",
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("on_hold", True)), fields=["created_at"], name="cases_on_hold"
            ),
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    (
                        "status__in",
                        [
                            "queued",
                            "running",
                            "awaiting_review",
                            "awaiting_applicant",
                            "blocked",
                            "completed",
                            "cancelled",
                        ],
                    )
                ),
                name="case_status",
            ),
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.CheckConstraint(
                condition=models.Q(("recommendation__in", ["", "approve", "refer", "decline"])),
                name="case_recommendation",
            ),
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        ("outcome__in", ["approved", "denied", "withdrawn", "incomplete"]),
                        ("status", "completed"),
                    ),
                    models.Q(models.Q(("status", "completed"), _negated=True), ("outcome", "")),
                    _connector="OR",
                ),
                name="case_has_outcome_when_completed",
            ),
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        ("blocked_on__in", ["evidence", "policy", "purpose", "fault", "diverged"]),
                        ("status", "blocked"),
                    ),
                    models.Q(models.Q(("status", "blocked"), _negated=True), ("blocked_on", "")),
                    _connector="OR",
                ),
                name="case_has_cause_when_blocked",
            ),
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        models.Q(("status", "awaiting_review"), _negated=True),
                        models.Q(("outcome", "approved"), _negated=True),
                    ),
                    ("policy_version__isnull", False),
                    _connector="OR",
                ),
                name="case_is_reviewed_under_a_policy",
            ),
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.CheckConstraint(
                condition=models.Q(("amount__gt", 0), ("stated_annual_income__gte", 0)),
                name="case_amounts",
            ),
        ),
        migrations.AddIndex(
            model_name="notice",
            index=models.Index(
                condition=models.Q(("sent_on__isnull", False)),
                fields=["sent_on"],
                name="notices_by_day_sent",
            ),
        ),
        migrations.AddConstraint(
            model_name="notice",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("sent_by", ""), ("sent_method", ""), ("sent_on__isnull", True)),
                    models.Q(
                        ("sent_method__in", ["mail", "hand", "electronic"]),
                        ("sent_on__isnull", False),
                        models.Q(("sent_by", ""), _negated=True),
                    ),
                    _connector="OR",
                ),
                name="notice_is_sent_somehow_by_someone",
            ),
        ),
        migrations.AddIndex(
            model_name="decision",
            index=models.Index(fields=["decided_at"], name="decisions_by_time"),
        ),
        migrations.AddIndex(
            model_name="decision",
            index=models.Index(fields=["decided_by", "decided_at"], name="decisions_by_person"),
        ),
        migrations.AddIndex(
            model_name="decision",
            index=models.Index(fields=["action", "decided_at"], name="decisions_by_action"),
        ),
        migrations.AddIndex(
            model_name="decision",
            index=models.Index(
                condition=models.Q(("override", ""), _negated=True),
                fields=["override", "decided_at"],
                name="overrides",
            ),
        ),
        migrations.AddConstraint(
            model_name="decision",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("decided_by", ""), _negated=True),
                    models.Q(("countersigned_by", models.F("decided_by")), _negated=True),
                ),
                name="checker_is_not_the_maker",
            ),
        ),
        migrations.AddIndex(
            model_name="toolcall",
            index=models.Index(fields=["created_at"], name="tool_calls_by_time"),
        ),
        migrations.AddIndex(
            model_name="toolcall",
            index=models.Index(
                condition=models.Q(("available", False)),
                fields=["created_at"],
                name="failed_tool_calls",
            ),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(fields=["opened_at"], name="reviews_by_time"),
        ),
    ]
