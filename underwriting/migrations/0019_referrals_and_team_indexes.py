import datetime

import django.db.models.functions.comparison
from django.db import migrations, models

# Only for the cases that the team page can show: it looks back 30 days at most.
RECENT_REFERRALS = """
UPDATE agent_runs SET referred_by = to_jsonb(rules[:35]) FROM (
    SELECT review.case_id, array_agg(DISTINCT finding ->> 'rule') AS rules
    FROM agent_reviews review
    JOIN agent_tool_calls call ON call.id = review.policy_call_id,
    jsonb_array_elements(call.result -> 'findings') finding
    WHERE review.opened_at > now() - interval '31 days' AND review.rules_recommendation = 'refer'
        AND finding ->> 'result' IN ('refer', 'unknown')
    GROUP BY review.case_id
) referred WHERE id = referred.case_id
"""


class Migration(migrations.Migration):
    dependencies = [
        ("underwriting", "0018_approvals_signed_in_a_batch"),
    ]

    operations = [
        migrations.AddField(
            model_name="case",
            name="referred_by",
            field=models.JSONField(default=list),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                django.db.models.functions.comparison.Coalesce(
                    "closed_at",
                    models.Value(datetime.datetime(9999, 1, 1, 0, 0, tzinfo=datetime.UTC)),
                ),
                include=("id", "created_at", "closed_at", "outcome"),
                name="cases_by_ending",
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("referred_by", []), _negated=True),
                fields=["created_at"],
                include=("referred_by",),
                name="referred_cases",
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("exceptions", []), _negated=True),
                fields=["closed_at"],
                name="loans_outside_policy",
            ),
        ),
        migrations.RemoveIndex(model_name="decision", name="decisions_by_time"),
        migrations.AddIndex(
            model_name="decision",
            index=models.Index(
                fields=["decided_at"],
                include=("case", "action", "decided_by"),
                name="decisions_by_time",
            ),
        ),
        migrations.RunSQL(RECENT_REFERRALS, migrations.RunSQL.noop),
    ]
