"""A record of which copy of the database this is, and two indexes that spare reading cases."""

import datetime

import django.db.models.functions.comparison
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("underwriting", "0030_statistics_after_an_import"),
    ]

    operations = [
        migrations.CreateModel(
            name="CheckedDatabase",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("identity", models.TextField()),
            ],
            options={
                "db_table": "checked_database",
            },
        ),
        migrations.RemoveIndex(
            model_name="case",
            name="open_cases_by_urgency",
        ),
        migrations.RemoveIndex(
            model_name="case",
            name="open_cases_by_state",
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
                    "closed_at",
                ),
                name="open_cases_by_urgency",
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("closed_at__isnull", True)),
                fields=["status", "status_since"],
                include=(
                    "id",
                    "blocked_on",
                    "escalated_at",
                    "pending_command",
                    "owner",
                    "proposal",
                ),
                name="open_cases_by_state",
            ),
        ),
    ]
