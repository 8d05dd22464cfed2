"""The queue: which cases need someone, most urgent first."""
