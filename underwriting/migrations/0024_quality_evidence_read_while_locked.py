"""The evidence of a quality review can be read while its case is locked."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("underwriting", "0023_closed_cases_by_owner"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="waitingreading",
            name="reading_kind",
        ),
        migrations.AddConstraint(
            model_name="waitingreading",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("kind__in", ["viewed", "report_viewed", "exported", "quality_viewed"])
                ),
                name="reading_kind",
            ),
        ),
    ]
