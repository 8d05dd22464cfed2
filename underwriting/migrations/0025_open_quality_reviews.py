"""Finding the quality reviews that are still open, without reading the finished ones."""

import django.utils.timezone
from django.db import migrations, models

STAGE_MAY_CHANGE = """
CREATE OR REPLACE TRIGGER guarded BEFORE UPDATE ON quality_reviews FOR EACH ROW
    WHEN (to_jsonb(OLD) - 'holder' - 'taken_at' - 'stage'
        <> to_jsonb(NEW) - 'holder' - 'taken_at' - 'stage')
    EXECUTE FUNCTION refuse_change();
UPDATE quality_reviews SET stage = 'answered' WHERE id IN (SELECT id FROM quality_answers);
UPDATE quality_reviews SET stage = 'finished' WHERE id IN (SELECT id FROM quality_findings);
"""


class Migration(migrations.Migration):
    dependencies = [
        ("underwriting", "0024_quality_evidence_read_while_locked"),
    ]

    operations = [
        migrations.AddField(
            model_name="qualityreview",
            name="stage",
            field=models.TextField(
                choices=[
                    ("waiting", "Waiting"),
                    ("answered", "Answered"),
                    ("finished", "Finished"),
                ],
                default="waiting",
            ),
        ),
        migrations.AlterField(
            model_name="qualityanswer",
            name="answered_at",
            field=models.DateTimeField(db_index=True, default=django.utils.timezone.now),
        ),
        migrations.AddIndex(
            model_name="qualityreview",
            index=models.Index(
                condition=models.Q(("stage", "finished"), _negated=True),
                fields=["stage"],
                name="open_quality_reviews",
            ),
        ),
        migrations.RunSQL(STAGE_MAY_CHANGE, migrations.RunSQL.noop),
    ]
