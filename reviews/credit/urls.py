from django.urls import path

from reviews.credit import views

urlpatterns = [
    path("<int:position>/original/", views.original, name="original_report"),
    path("attach/", views.attach, name="attach_report"),
    path("identity/<int:position>/", views.identity, name="applicant_identity"),
]
