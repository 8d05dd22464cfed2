"""What models cannot say: the `agent_ops` schema, and the triggers that protect the record."""

from django.db import migrations

SCHEMA = r"""
CREATE SCHEMA IF NOT EXISTS agent_ops;
DO $$
DECLARE t text;
BEGIN
    FOR t IN SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename ~ '^agent_'
    LOOP
        EXECUTE format('ALTER TABLE public.%I SET SCHEMA agent_ops', t);
        EXECUTE format('ALTER TABLE agent_ops.%I REPLICA IDENTITY FULL', t);
    END LOOP;
END $$;
"""

# Django gives every text key a second index, for LIKE. Ours sort bytewise, so the first one serves.
SPARE_INDEXES = """
DO $$
DECLARE spare regclass;
BEGIN
    FOR spare IN SELECT indexrelid FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid
        JOIN pg_collation ON pg_collation.oid = indcollation[0]
        WHERE relname ~ '_like$' AND collname = 'C' AND pg_table_is_visible(indrelid)
    LOOP
        EXECUTE format('DROP INDEX %s', spare);
    END LOOP;
END $$;
"""

# The exemption is a role and not a session setting, which any connection could set.
REFUSE = """
CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'DELETE' AND current_user = 'underwriting_purge' THEN
        RETURN NULL;
    END IF;
    RAISE EXCEPTION 'This % of % is refused: the record is permanent', TG_OP, TG_TABLE_NAME
        USING ERRCODE = 'restrict_violation';
END $$;
"""

APPEND_ONLY = [
    "agent_events",
    "agent_messages",
    "agent_policy_versions",
    "agent_review_decisions",
    "agent_reviews",
    "agent_tool_calls",
    "notice_facts",
    "notes",
    "tombstones",
    "typed_commands",
]

# Tables that are updated, and the updates that each refuses.
REFUSED_UPDATES = {
    "agent_commands": """
        OLD.status <> 'pending'
        OR (OLD.id, OLD.case_id, OLD.review_id, OLD.action, OLD.actor, OLD.rationale, OLD.arguments)
        <> (NEW.id, NEW.case_id, NEW.review_id, NEW.action, NEW.actor, NEW.rationale, NEW.arguments)
    """,
    "agent_runs": """
        OLD.status IN ('completed', 'cancelled')
            AND (OLD.status, OLD.outcome, OLD.round) <> (NEW.status, NEW.outcome, NEW.round)
        OR NEW.round < OLD.round OR NEW.event_count < OLD.event_count
        OR (OLD.id, OLD.reference, OLD.purpose, OLD.amount, OLD.term_months, OLD.annual_rate,
            OLD.stated_annual_income, OLD.supplied, OLD.received_on, OLD.entered_by)
        IS DISTINCT FROM
           (NEW.id, NEW.reference, NEW.purpose, NEW.amount, NEW.term_months, NEW.annual_rate,
            NEW.stated_annual_income, NEW.supplied, NEW.received_on, NEW.entered_by)
    """,
    "applicants": "(OLD.name, OLD.lender_id) <> (NEW.name, NEW.lender_id)",
    "installation": "NEW.event_count < OLD.event_count",
    "notices": """
        OLD.sent_on IS NOT NULL
        OR (OLD.id, OLD.case_id, OLD.number, OLD.review_id, OLD.kind, OLD.letter, OLD.pdf,
            OLD.position, OLD.issued_by, OLD.issued_at, OLD.due_on)
        IS DISTINCT FROM
           (NEW.id, NEW.case_id, NEW.number, NEW.review_id, NEW.kind, NEW.letter, NEW.pdf,
            NEW.position, NEW.issued_by, NEW.issued_at, NEW.due_on)
    """,
}

TRIGGERS = [
    *(
        f"CREATE TRIGGER permanent BEFORE UPDATE OR DELETE OR TRUNCATE ON {table}"
        " EXECUTE FUNCTION refuse_change()"
        for table in APPEND_ONLY
    ),
    *(
        f"CREATE TRIGGER permanent BEFORE DELETE OR TRUNCATE ON {table}"
        " EXECUTE FUNCTION refuse_change();"
        f"CREATE TRIGGER guarded BEFORE UPDATE ON {table} FOR EACH ROW WHEN ({refused})"
        " EXECUTE FUNCTION refuse_change()"
        for table, refused in REFUSED_UPDATES.items()
    ),
]


class Migration(migrations.Migration):
    dependencies = [("underwriting", "0001_initial")]
    operations = [migrations.RunSQL([SCHEMA, SPARE_INDEXES, REFUSE, *TRIGGERS])]
