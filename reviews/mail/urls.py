from django.urls import path

from reviews.mail import views

app_name = "mail"
urlpatterns = [
    path("", views.mail, name="page"),
    path("issue/", views.issue, name="issue"),
    path("<int:number>/", views.batch, name="batch"),
    path("<int:number>/to-send.pdf", views.download, {"sent": False}, name="to_send"),
    path("<int:number>/sent.pdf", views.download, {"sent": True}, name="copies"),
    path("<int:number>/sent/", views.mark_sent, name="sent"),
]
