from django.urls import include, path

from underwriting.admin.base import site

urlpatterns = [
    path("admin/", site.urls),
    path("", include("reviews.urls")),
]

handler400 = "reviews.operations.outage.bad_request"
handler500 = "reviews.operations.outage.server_error"
