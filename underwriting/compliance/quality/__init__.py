"""Quality control: drawing decisions, and a second person's review of each. No loan changes."""
