-- Postgres. Run it once the synced table is online, and again whenever that is re-created.
GRANT USAGE ON SCHEMA agent_policy TO underwriting_app;
GRANT SELECT ON agent_policy.underwriting_policy_limits TO underwriting_app;
