from typing import Any

from django.apps import AppConfig
from django.contrib.auth.signals import user_logged_in
from django.db.models.signals import post_migrate

from underwriting.lending.reasons import STANDARD_REASONS
from underwriting.site.postgres.grants import grant_app_role


class SiteConfig(AppConfig):
    name = "underwriting.site"

    def ready(self) -> None:
        from underwriting.site.guard import forget_old_answers
        from underwriting.site.sessions import start_clocks

        user_logged_in.connect(start_clocks)
        user_logged_in.connect(forget_old_answers)
        post_migrate.connect(grant_app_role, sender=self)


class UnderwritingConfig(AppConfig):
    name = "underwriting"

    def ready(self) -> None:
        from underwriting.compliance.restores import note_first_identity
        from underwriting.compliance.retention.role import grant_purge_role
        from underwriting.feed.capture import follow_migration
        from underwriting.notices.wording import add_standard_wording

        post_migrate.connect(self.add_standard_reasons, sender=self)
        post_migrate.connect(add_standard_wording, sender=self)
        post_migrate.connect(follow_migration, sender=self)
        post_migrate.connect(note_first_identity, sender=self)
        post_migrate.connect(grant_purge_role, sender=self)

    def add_standard_reasons(self, **_: Any) -> None:
        """The rules propose these by code, so compliance may reword or retire but not lose them."""
        reason = self.get_model("DenialReason")
        standard = [reason(code=code, text=text) for code, text in STANDARD_REASONS.items()]
        reason._default_manager.bulk_create(standard, ignore_conflicts=True)
