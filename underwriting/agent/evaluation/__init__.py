"""`manage.py evaluate`: scenarios with known answers, put through the real assessment."""
