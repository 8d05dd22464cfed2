from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from reviews import queue

urlpatterns = [
    path("", queue.queue, name="queue"),
    path("accounts/login/", LoginView.as_view(), name="login"),
    path("accounts/logout/", LogoutView.as_view(), name="logout"),
]
