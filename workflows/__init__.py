"""Everything that runs in the Temporal worker."""
