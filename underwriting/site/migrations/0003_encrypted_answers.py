"""A form's answer may name a case, so it is now kept encrypted. Those in the clear are dropped."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("site", "0002_sent_forms")]
    operations = [
        migrations.RunSQL("DELETE FROM sent_forms", migrations.RunSQL.noop),
        migrations.RemoveField(model_name="sentform", name="status"),
        migrations.RemoveField(model_name="sentform", name="headers"),
        migrations.RemoveField(model_name="sentform", name="body"),
        migrations.AddField(
            model_name="sentform", name="answer", field=models.TextField(default="")
        ),
    ]
