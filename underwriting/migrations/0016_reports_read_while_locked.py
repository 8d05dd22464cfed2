"""Opening a credit report while its case is locked waits for the trail like any other reading."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("underwriting", "0015_documents_that_come_for_conditions")]
    operations = [
        migrations.RemoveConstraint("waitingreading", "reading_kind"),
        migrations.AddConstraint(
            "waitingreading",
            models.CheckConstraint(
                condition=models.Q(kind__in=["viewed", "report_viewed", "exported"]),
                name="reading_kind",
            ),
        ),
    ]
