"""Quality reviews for a long history, made in SQL. They serve only to time pages."""


def add_quality_reviews(stack):
    """Of one decision in sixteen. All are finished but those of the last three days."""
    stack.sql(
        """
        INSERT INTO quality_reviews
            (id, case_id, decision_id, "group", share, case_as_decided, drawn_at, holder, stage)
        SELECT left(md5(id), 24), case_id, id, 'ordinary', 6.3, '{"adjustments": {}}',
            decided_at, '',
            CASE WHEN decided_at < now() - interval '3 days' THEN 'finished' ELSE 'waiting' END
        FROM agent_review_decisions WHERE action IN ('approve', 'deny') AND md5(id) < '1'
        ON CONFLICT DO NOTHING;
        INSERT INTO quality_answers
            (id, case_id, quality_review_id, choice, rationale, had_looked, answered_by,
            answered_at)
        SELECT id, case_id, id, 'approve', 'Affordable.', false, 'underwriter', drawn_at
        FROM quality_reviews WHERE stage = 'finished' ON CONFLICT DO NOTHING;
        INSERT INTO quality_findings (id, case_id, quality_review_id, severity, text, noted_at)
        SELECT id, case_id, id, 'none', '', answered_at FROM quality_answers ON CONFLICT DO NOTHING;
        ANALYZE quality_reviews, quality_answers, quality_findings
        """
    )
