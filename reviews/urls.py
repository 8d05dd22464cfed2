from django.contrib.auth.views import LogoutView
from django.urls import include, path

from reviews import queue

urlpatterns = [
    path("", queue.queue, name="queue"),
    path("cases/<str:reference>/notices/", include("reviews.notices.urls")),
    path("accounts/logout/", LogoutView.as_view(), name="logout"),
]
