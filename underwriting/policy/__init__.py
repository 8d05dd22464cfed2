"""Publishing lending policy, and finding the version in force."""
