from django.contrib.auth.views import LoginView, LogoutView
from django.urls import include, path

from reviews import queue

urlpatterns = [
    path("", queue.queue, name="queue"),
    path("cases/<str:reference>/notices/", include("reviews.notices.urls")),
    path("accounts/login/", LoginView.as_view(), name="login"),
    path("accounts/logout/", LogoutView.as_view(), name="logout"),
]
