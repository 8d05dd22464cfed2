from django.urls import path

from reviews.operations import views

urlpatterns = [
    path("", views.overview, name="operations"),
    path("cases/", views.look_up, name="operations-look-up"),
    path("cases/<slug:case_id>/", views.case, name="operations-case"),
    path("delays/<slug:cause>/", views.delayed, name="operations-delayed"),
]
