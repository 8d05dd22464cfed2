"""Production's settings, but for the third of a second that it spends on hashing a password."""

from underwriting.site.settings import *  # noqa: F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
