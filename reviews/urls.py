from django.contrib.auth.views import LogoutView
from django.urls import include, path

from reviews.approvals import views as approvals
from reviews.case import views as case
from reviews.intake.new_case import new_case
from reviews.intake.upload import upload
from reviews.queue import views as queue
from reviews.queue.reassign import reassign
from reviews.team.views import team_page

urlpatterns = [
    path("", queue.queue, name="queue"),
    path("reassign/", reassign, name="reassign"),
    path("approvals/", approvals.approvals, name="approvals"),
    path("approvals/<slug:batch_id>/", approvals.batch, name="batch"),
    path("cases/next/", queue.next_case, name="next_case"),
    path("cases/new/", new_case, name="new_case"),
    path("cases/upload/", upload, name="upload"),
    path("cases/<str:reference>/", case.case_page, name="case"),
    path("cases/<str:reference>/poll/", case.poll, name="poll"),
    path("cases/<str:reference>/commands/", case.command, name="command"),
    path("cases/<str:reference>/what-if/", case.what_if, name="what_if"),
    path("cases/<str:reference>/before/<int:before>/", case.earlier_events, name="earlier_events"),
    path("cases/<str:reference>/notes/", case.note, name="note"),
    path("cases/<str:reference>/name/", case.applicant_name, name="applicant_name"),
    path("cases/<str:reference>/owner/", case.owner, name="owner"),
    path("cases/<str:reference>/documents/", include("reviews.documents.urls")),
    path("cases/<str:reference>/notices/", include("reviews.notices.urls")),
    path("cases/<str:reference>/credit/", include("reviews.credit.urls")),
    path("team/", team_page, name="team"),
    path("mail/", include("reviews.mail.urls")),
    path("quality/", include("reviews.quality.urls")),
    path("operations/", include("reviews.operations.urls")),
    path("accounts/logout/", LogoutView.as_view(), name="logout"),
]
