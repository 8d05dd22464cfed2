from django.conf import settings
from django.db import models
from django.utils import timezone


class Identity(models.Model):
    """Who a user is to the identity provider. Names and e-mail addresses change hands."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True)
    issuer = models.TextField()
    subject = models.TextField()

    class Meta:
        db_table = "identities"
        constraints = [
            models.UniqueConstraint(fields=["issuer", "subject"], name="one_user_per_identity")
        ]


class SentForm(models.Model):
    """A form that was carried out, and the answer to give if it comes again. See `guard`."""

    key = models.TextField(primary_key=True, db_collation="C")  # a digest of all that was sent
    sent_at = models.DateTimeField(default=timezone.now, db_index=True)
    answer = models.TextField(default="")  # encrypted

    class Meta:
        db_table = "sent_forms"
