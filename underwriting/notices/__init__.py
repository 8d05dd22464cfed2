"""Letters to applicants, built from stored facts and kept exactly as issued."""
