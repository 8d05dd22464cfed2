from django.urls import path

from reviews.quality import views

app_name = "quality"
urlpatterns = [
    path("", views.overview, name="overview"),
    path("next/", views.take_next, name="next"),
    path("<slug:review_id>/", views.review_page, name="review"),
    path("<slug:review_id>/answer/", views.answer, name="answer"),
    path("<slug:review_id>/hand-back/", views.hand_back, name="hand_back"),
    path("<slug:review_id>/findings/", views.findings, name="findings"),
]
