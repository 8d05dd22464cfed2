"""Finding where Postgres and Temporal disagree, and mending what can be mended."""
