from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from reviews.access import Request, role_required
from reviews.operations.charts import columns
from reviews.team.counts import Number, Team
from underwriting.compliance.reports.days import LONGEST_PERIOD
from underwriting.models import Role

PERIODS = ("7", "14", str(LONGEST_PERIOD))  # in days; the first is the usual one


@role_required(Role.SUPERVISOR)
@require_safe
def team_page(request: Request) -> HttpResponse:
    asked = request.GET.get("days", "")
    period = asked if asked in PERIODS else PERIODS[0]
    team = Team(int(period))
    busiest = max(day.cases for day in (*team.entered.values(), *team.closed.values()))
    context = {
        "team": team,
        "periods": PERIODS,
        "period": period,
        "flow": [
            _chart("In: entered", team.entered, busiest),
            _chart("Out: closed", team.closed, busiest),
        ],
        "backlog": [
            _chart("By days since they were entered", team.by_age),
            _chart("By days left to the legal deadline", team.by_days_left),
        ],
    }
    return render(request, "team/team.html", context)


def _chart(title: str, numbers: dict[str, Number], scale_to: int = 0) -> dict[str, Any]:
    drawn = columns({label: number.cases for label, number in numbers.items()}, scale_to)
    linked = [(column, numbers[column.label].link) for column in drawn]
    return {"title": title, "columns": drawn, "linked": linked}
