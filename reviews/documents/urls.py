from django.urls import path

from reviews.documents import views

urlpatterns = [
    path("", views.worksheet, name="worksheet"),
    path("add/", views.add, name="add_documents"),
    path("poll/", views.poll, name="poll_worksheet"),
    path("total/", views.total, name="worksheet_total"),
    path("confirm/", views.confirm, name="confirm_income"),
    path("<int:number>/pages/<int:page>.jpg", views.page_image, name="document_page"),
    path("<int:number>/withdraw/", views.withdraw, name="withdraw_document"),
]
