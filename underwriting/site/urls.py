from django.urls import include, path
from django.views.generic import RedirectView

from underwriting.compliance.admin.base import site
from underwriting.site import sign_in, unsent

urlpatterns = [
    path("accounts/login/", sign_in.sign_in, name="login"),
    path("accounts/password/", sign_in.ChangePassword.as_view(), name="change_password"),
    path("accounts/unsent/", unsent.unsent_form, name="unsent_form"),
    path("accounts/oidc/", sign_in.leave_for_provider, name="oidc_authentication_init"),
    path(
        "accounts/oidc/callback/", sign_in.return_from_provider, name="oidc_authentication_callback"
    ),
    path("api/v1/", include("reviews.api.urls")),
    path("admin/password_change/", RedirectView.as_view(pattern_name="change_password")),
    path("admin/", site.urls),
    path("", include("reviews.urls")),
]

handler400 = "underwriting.site.outage.bad_request"
handler500 = "underwriting.site.outage.server_error"
