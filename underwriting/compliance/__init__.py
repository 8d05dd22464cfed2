"""What compliance works with: the admin site, the audit check, reports and retention."""
