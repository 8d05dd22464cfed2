"""Only a table's owner may analyze it, so an import does that through a function of the owner's."""

from django.db import migrations

CREATE = """
CREATE FUNCTION public.analyze_imported() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    ANALYZE (SKIP_LOCKED) agent_ops.agent_runs, agent_ops.agent_events,
        public.applicants, public.status_changes, public.deliveries;
END $$;
REVOKE ALL ON FUNCTION public.analyze_imported FROM PUBLIC
"""


class Migration(migrations.Migration):
    dependencies = [("underwriting", "0029_tombstones_without_a_date")]
    operations = [migrations.RunSQL([CREATE], "DROP FUNCTION public.analyze_imported")]
