"""The supervisor's page: how much work there is, who has it, and how it is decided."""
