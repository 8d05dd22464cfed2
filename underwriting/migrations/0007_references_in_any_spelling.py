"""An application is known again when its reference differs in letter case or leading zeros."""

from django.db import migrations, models

from underwriting.models.search import ReferenceKey


class Migration(migrations.Migration):
    dependencies = [("underwriting", "0006_search_by_number_and_second_signer")]
    operations = [
        migrations.AddIndex(
            "case",
            models.Index(
                ReferenceKey("reference"), models.F("reference"), name="cases_by_reference_key"
            ),
        )
    ]
