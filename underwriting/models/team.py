"""Figures that are kept for the team page. Kept outside `agent_ops`."""

from django.db import models


class TeamDay(models.Model):
    """One earlier day's work, which names no case. If it is deleted, it is worked out again."""

    began = models.DateTimeField(primary_key=True)
    figures = models.TextField()  # a `Day`, as JSON: see compliance/reports/days.py

    class Meta:
        db_table = "team_days"
