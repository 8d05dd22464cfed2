from django.urls import include, path

from underwriting.admin.base import site

urlpatterns = [
    path("admin/", site.urls),
    path("", include("reviews.urls")),
]
