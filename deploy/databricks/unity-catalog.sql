-- Databricks SQL. Replace `lending` with your catalog, and the two groups with your own.
-- The catalog needs its own storage location: the native feed refuses default storage.

CREATE SCHEMA IF NOT EXISTS lending.policy;
CREATE SCHEMA IF NOT EXISTS lending.agent_policy;  -- the synced table; its Postgres schema takes this name
CREATE SCHEMA IF NOT EXISTS lending.history;       -- the native feed's lb_*_history tables

CREATE TABLE IF NOT EXISTS lending.policy.loan_limits (
    loan_purpose STRING NOT NULL,
    min_credit_score INT NOT NULL,
    max_dti DECIMAL(5, 4) NOT NULL,
    decline_below_credit_score INT NOT NULL,
    decline_above_dti DECIMAL(5, 4) NOT NULL,
    as_of TIMESTAMP NOT NULL,
    CONSTRAINT loan_limits_key PRIMARY KEY (loan_purpose)
) TBLPROPERTIES (delta.enableChangeDataFeed = true);

-- The starter policy's limits, as an example. Run this once.
INSERT INTO lending.policy.loan_limits VALUES
    ('debt_consolidation', 690, 0.45, 620, 0.55, current_timestamp()),
    ('home_improvement', 700, 0.43, 620, 0.55, current_timestamp()),
    ('major_purchase', 710, 0.40, 630, 0.52, current_timestamp()),
    ('medical', 660, 0.45, 600, 0.58, current_timestamp()),
    ('other', 690, 0.42, 620, 0.52, current_timestamp());

-- Schedule this hourly. By it the app tells a quiet table from a sync that has stopped.
UPDATE lending.policy.loan_limits SET as_of = current_timestamp();

GRANT USE CATALOG ON CATALOG lending TO `credit-policy`;
GRANT USE SCHEMA ON SCHEMA lending.policy TO `credit-policy`;
GRANT SELECT, MODIFY ON TABLE lending.policy.loan_limits TO `credit-policy`;

GRANT USE CATALOG ON CATALOG lending TO `credit-analysts`;
GRANT USE SCHEMA, SELECT ON SCHEMA lending.history TO `credit-analysts`;
