from django.contrib.postgres.fields import ArrayField
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("underwriting", "0025_open_quality_reviews")]

    operations = [
        migrations.AddField(
            model_name="feed",
            name="former_destinations",
            field=ArrayField(models.TextField(), default=list),
        ),
    ]
