"""The product's settings, cut off from any real installation on this machine."""

import os

# Set in the environment, so that the workers and servers which tests start have them too.
# Those find TESTING_UNDERWRITING already set, and keep whatever their test gave them.
if "TESTING_UNDERWRITING" not in os.environ:
    for name in set(os.environ) - {"UNDERWRITING_CONDA_CHANNEL"}:
        if name.startswith("UNDERWRITING_"):
            del os.environ[name]
    os.environ.update(
        TESTING_UNDERWRITING="true",
        UNDERWRITING_HOME="/nonexistent",
        UNDERWRITING_SECRET_KEY="test-secret-key-" + "0123456789" * 4,
        UNDERWRITING_AUDIT_KEYS="test-audit-key-" + "0123456789" * 4,
        UNDERWRITING_PAYLOAD_KEYS="test-payload-key-" + "0123456789" * 4,
        UNDERWRITING_ALLOWED_HOSTS="127.0.0.1,localhost",
        UNDERWRITING_HTTPS="false",
    )

from underwriting.site.settings import *  # noqa: F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Finds a static file when it is asked for. Otherwise each new test client would list them all.
WHITENOISE_AUTOREFRESH = True
