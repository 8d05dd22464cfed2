"""An applicant's documents on a case: keeping them, checking them, and the income worksheet."""
