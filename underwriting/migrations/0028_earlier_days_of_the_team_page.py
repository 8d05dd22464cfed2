from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("underwriting", "0027_queue_tab_indexes"),
    ]

    operations = [
        migrations.CreateModel(
            name="TeamDay",
            fields=[
                ("began", models.DateTimeField(primary_key=True, serialize=False)),
                ("figures", models.TextField()),
            ],
            options={
                "db_table": "team_days",
            },
        ),
    ]
