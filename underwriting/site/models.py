from django.conf import settings
from django.db import models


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
