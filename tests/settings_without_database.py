"""For `makemigrations --check`, which compares models with files and needs no server."""

from tests.settings import *  # noqa: F403

DATABASES = {}
