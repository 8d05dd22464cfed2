"""Two intakes cannot see each other's uncommitted cases, so Postgres keeps `7` from joining `007`.

Release 0.1.0 stored such pairs. The index leaves out the cases that are older than itself.
"""

from django.db import migrations

CREATE = """
DO $$ BEGIN
    EXECUTE format(
        'CREATE UNIQUE INDEX one_case_a_reference_key ON agent_ops.agent_runs'
        ' (ltrim(lower(reference), ''0'')) WHERE created_at >= %L', now()
    );
END $$
"""


class Migration(migrations.Migration):
    dependencies = [("underwriting", "0011_documents_on_a_case")]

    operations = [migrations.RunSQL([CREATE], "DROP INDEX agent_ops.one_case_a_reference_key")]
