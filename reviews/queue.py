from django.http import HttpResponse
from django.shortcuts import redirect, render

from reviews.access import CASE_READERS, Request, role_required
from underwriting.models import Role


@role_required(*Role)
def queue(request: Request) -> HttpResponse:
    if not request.user.has_role(*CASE_READERS):
        return redirect("/operations/")
    return render(request, "base.html")
