from django.apps import AppConfig
from django.contrib.auth.signals import user_logged_in


class SiteConfig(AppConfig):
    name = "underwriting.site"

    def ready(self) -> None:
        from underwriting.site.sessions import start_clocks

        user_logged_in.connect(start_clocks)
