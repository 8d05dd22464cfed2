-- Least privilege for three logins that already exist. Run it as an administrator, in the app's
-- database, before `migrate`. It is safe to repeat.
--
--   psql "$ADMIN_URL" -v owner=… -v app=… -v purger=… -f deploy/roles.sql
--
-- owner   runs `migrate` and owns every table and trigger
-- app     runs the web server, the workers and the change feed
-- purger  runs `purge`, and alone may become the role that the triggers let delete
--
-- `migrate` gives the two roles their grants on each table, so new tables need nothing here.

\set ON_ERROR_STOP on
BEGIN;

SELECT format('CREATE ROLE %I NOLOGIN', name)
FROM unnest(ARRAY['underwriting_app', 'underwriting_purge']) AS name
WHERE NOT EXISTS (SELECT FROM pg_roles WHERE rolname = name) \gexec

GRANT underwriting_app TO :"app";
GRANT underwriting_purge TO :"purger";

GRANT CONNECT ON DATABASE :"DBNAME" TO :"owner", underwriting_app, :"purger";
GRANT CREATE ON DATABASE :"DBNAME" TO :"owner";
REVOKE CREATE ON SCHEMA public FROM PUBLIC;
GRANT USAGE, CREATE ON SCHEMA public TO :"owner" WITH GRANT OPTION;

-- None of that binds an app login that can already become something stronger.
SELECT format('DO $$ BEGIN RAISE %L; END $$', format(
    'The app''s login has the powers of %s. Give the app a plain login of its own.', rolname
))
FROM pg_roles
WHERE pg_has_role(:'app', oid, 'MEMBER')
    AND (rolsuper OR rolcreaterole OR rolname IN (
        :'owner', 'underwriting_purge', 'pg_database_owner', 'databricks_superuser',
        'pg_write_all_data', 'pg_write_server_files', 'pg_execute_server_program'
    ))
LIMIT 1 \gexec

COMMIT;
