"""Anyone who knows a reference can work out its id, so the id must not be kept beside a date."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("underwriting", "0028_earlier_days_of_the_team_page")]
    operations = [migrations.RemoveField(model_name="tombstone", name="purged_at")]
