"""API tokens, webhook endpoints, and the status changes that the lender's systems are told of."""

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

# A case that is already stored starts with the status that it has now, so the API lists it too.
FIRST_CHANGES = """
INSERT INTO status_changes (id, case_id, sequence, status, at, position)
SELECT 'msg_' || replace(gen_random_uuid()::text, '-', ''), id, 1, status, status_since,
    row_number() OVER (ORDER BY created_at, id)
FROM agent_ops.agent_runs
"""

# A trigger, so that a step in a case's life sends no further statement.
ROUSE_SENDERS = """
CREATE FUNCTION rouse_webhook_senders() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_notify('status_changes', '') WHERE EXISTS (SELECT FROM public.webhook_endpoints);
    RETURN NULL;
END $$;
CREATE TRIGGER rouse_senders AFTER INSERT ON status_changes EXECUTE FUNCTION rouse_webhook_senders()
"""


class Migration(migrations.Migration):
    dependencies = [
        ("underwriting", "0009_fee_of_a_loan"),
    ]

    operations = [
        migrations.CreateModel(
            name="ApiToken",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                ("digest", models.TextField(db_collation="C", unique=True)),
                ("read_only", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("last_used_at", models.DateTimeField(null=True)),
                ("revoked_at", models.DateTimeField(null=True)),
            ],
            options={
                "db_table": "api_tokens",
            },
        ),
        migrations.CreateModel(
            name="WebhookEndpoint",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("url", models.TextField(unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("secret", models.TextField()),
                ("former_secret", models.TextField(default="")),
                ("former_secret_until", models.DateTimeField(null=True)),
                ("last_delivered_at", models.DateTimeField(null=True)),
                ("last_error", models.TextField(default="")),
                ("last_error_at", models.DateTimeField(null=True)),
                ("failures", models.PositiveIntegerField(default=0)),
                ("failing_since", models.DateTimeField(null=True)),
                ("paused_until", models.DateTimeField(null=True)),
                ("gone", models.BooleanField(default=False)),
            ],
            options={
                "db_table": "webhook_endpoints",
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="case",
            name="status_sequence",
            field=models.PositiveIntegerField(default=1),
        ),
        migrations.AlterField(
            model_name="case",
            name="source",
            field=models.TextField(
                choices=[("form", "Form"), ("import", "Import"), ("api", "API")]
            ),
        ),
        migrations.CreateModel(
            name="StatusChange",
            fields=[
                ("id", models.TextField(db_collation="C", primary_key=True, serialize=False)),
                ("sequence", models.PositiveIntegerField()),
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
                        ]
                    ),
                ),
                ("at", models.DateTimeField()),
                ("position", models.BigIntegerField(null=True)),
                (
                    "case",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="status_changes",
                        to="underwriting.case",
                    ),
                ),
            ],
            options={
                "db_table": "status_changes",
            },
        ),
        migrations.CreateModel(
            name="WebhookMessage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("queued_at", models.DateTimeField()),
                ("due_at", models.DateTimeField()),
                ("failures", models.PositiveIntegerField(default=0)),
                ("first_failed_at", models.DateTimeField(null=True)),
                (
                    "change",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="underwriting.statuschange",
                    ),
                ),
                (
                    "endpoint",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="backlog",
                        to="underwriting.webhookendpoint",
                    ),
                ),
            ],
            options={
                "db_table": "webhook_messages",
            },
        ),
        migrations.AddIndex(
            model_name="statuschange",
            index=models.Index(
                condition=models.Q(("position__isnull", True)),
                fields=["at", "sequence"],
                name="changes_to_publish",
            ),
        ),
        migrations.AddConstraint(
            model_name="statuschange",
            constraint=models.UniqueConstraint(
                fields=("case", "sequence"), name="one_change_a_number"
            ),
        ),
        migrations.AddConstraint(
            model_name="statuschange",
            constraint=models.UniqueConstraint(
                condition=models.Q(("position__isnull", False)),
                fields=("position",),
                name="changes_in_order",
            ),
        ),
        migrations.AddIndex(
            model_name="webhookmessage",
            index=models.Index(fields=["endpoint", "due_at", "id"], name="messages_in_line"),
        ),
        migrations.AddConstraint(
            model_name="webhookmessage",
            constraint=models.UniqueConstraint(
                fields=("change", "endpoint"), name="one_message_an_endpoint"
            ),
        ),
        migrations.RunSQL([FIRST_CHANGES, ROUSE_SENDERS]),
    ]
