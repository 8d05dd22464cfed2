from django.urls import path

from reviews.notices import views

app_name = "notices"
urlpatterns = [
    path("", views.notices, name="page"),
    path("prepare/", views.prepare, name="prepare"),
    path("preview.pdf", views.preview, name="preview"),
    path("<int:number>.pdf", views.download, name="download"),
    path("<int:number>/sent/", views.mark_sent, name="sent"),
]
