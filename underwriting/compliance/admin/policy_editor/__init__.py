"""The editor of a policy draft. Each of its pages changes one part, and keeps the rest."""
