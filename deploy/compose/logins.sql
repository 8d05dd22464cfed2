-- The Postgres image runs this once, on an empty volume.
\getenv owner_password OWNER_PASSWORD
\getenv app_password APP_PASSWORD
\getenv purger_password PURGER_PASSWORD
\set owner owner
\set app app
\set purger purger

CREATE ROLE :"owner" LOGIN PASSWORD :'owner_password';
CREATE ROLE :"app" LOGIN PASSWORD :'app_password';
CREATE ROLE :"purger" LOGIN NOINHERIT PASSWORD :'purger_password';

\include_relative ../roles.sql
