from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("underwriting", "0022_clean_reviews"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("closed_at__isnull", False)),
                fields=["owner", "closed_at", "id"],
                name="closed_cases_by_owner",
            ),
        ),
    ]
