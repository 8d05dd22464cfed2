"""The agent: what turns a policy check into a recommendation and a memo."""
