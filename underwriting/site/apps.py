from django.apps import AppConfig
from django.contrib.auth.signals import user_logged_in
from django.db.models.signals import post_migrate

from underwriting.site.postgres.grants import grant_app_role


class SiteConfig(AppConfig):
    name = "underwriting.site"

    def ready(self) -> None:
        from underwriting.site.sessions import start_clocks

        user_logged_in.connect(start_clocks)
        post_migrate.connect(grant_app_role, sender=self)
