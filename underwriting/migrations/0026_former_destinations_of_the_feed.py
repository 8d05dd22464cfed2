from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("underwriting", "0025_open_quality_reviews")]

    operations = [
        migrations.AddField(
            model_name="feed",
            name="former_destinations",
            field=models.JSONField(default=dict),
        ),
    ]
