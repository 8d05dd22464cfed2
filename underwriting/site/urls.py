from django.urls import path

from underwriting.admin.base import site

urlpatterns = [
    path("admin/", site.urls),
]
