"""Counting the queue's small tabs without reading every open case."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("underwriting", "0026_former_destinations_of_the_feed"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(
                    ("closed_at__isnull", True), models.Q(("owner", ""), _negated=True)
                ),
                fields=["owner"],
                name="open_cases_by_owner",
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("closed_at__isnull", True), ("proposal__isnull", False)),
                fields=["id"],
                name="cases_with_one_signature",
            ),
        ),
    ]
