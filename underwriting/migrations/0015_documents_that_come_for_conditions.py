from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("underwriting", "0014_conditions_and_exceptions"),
    ]

    operations = [
        migrations.AddField(
            model_name="case",
            name="document_came_at",
            field=models.DateTimeField(null=True),
        ),
    ]
