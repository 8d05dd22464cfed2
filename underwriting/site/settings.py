"""Settings, read from the environment. docs/settings.md describes each one."""

from datetime import timedelta
from pathlib import Path

import environ
import platformdirs

env = environ.Env()

# `demo` leaves its addresses and generated secrets here, so that other commands find them.
# The real environment wins over the file.
HOME = Path(env.str("UNDERWRITING_HOME", platformdirs.user_data_dir("underwriting"))).absolute()
_given = set(env.ENVIRON)
if (HOME / "settings.env").exists():
    env.read_env(HOME / "settings.env")
NAMES_READ_FROM_HOME = set(env.ENVIRON) - _given

# Secrets. In each list the first key is used and the others are still accepted.
SECRET_KEY = env.str("UNDERWRITING_SECRET_KEY", "")
AUDIT_KEYS: list[str] = env.list("UNDERWRITING_AUDIT_KEYS", default=[])
PAYLOAD_KEYS: list[str] = env.list("UNDERWRITING_PAYLOAD_KEYS", default=[])

# The lender
TIME_ZONE = env.str("UNDERWRITING_TIME_ZONE", "America/New_York")
REVIEW_OVERDUE_AFTER = timedelta(hours=env.float("UNDERWRITING_REVIEW_OVERDUE_HOURS", 48))

# Postgres
DATABASE_POOL_SIZE = env.int("UNDERWRITING_DATABASE_POOL_SIZE", 8)
_database = env.db_url("DATABASE_URL", "postgresql:///")
DATABASES = {
    "default": {
        **_database,
        "ENGINE": "underwriting.site.postgres",
        "OPTIONS": {
            "connect_timeout": 5,
            "tcp_user_timeout": 15_000,
            **_database.get("OPTIONS", {}),
            "options": "-c search_path=public,agent_ops -c jit=off",
            # A short reconnect_timeout ends the pool's back-off, which would otherwise grow
            # with an outage and keep it away for minutes after Postgres is back.
            "pool": {
                "min_size": 1,
                "max_size": DATABASE_POOL_SIZE,
                "timeout": 3,
                "reconnect_timeout": 2,
                "max_lifetime": 2700,
            },
        },
    }
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# The worker. Temporal's address and credentials are TEMPORAL_*, which its SDK reads.
TASK_QUEUE = env.str("UNDERWRITING_TASK_QUEUE", "underwriting")
BULK_SLOTS = env.int("UNDERWRITING_BULK_SLOTS", 16)
DATABASE_ATTEMPTS = env.int("UNDERWRITING_DATABASE_ATTEMPTS", 5)
DATABASE_TIMEOUT_SECONDS = env.float("UNDERWRITING_DATABASE_TIMEOUT_SECONDS", 15)

# Evidence
GATEWAY_URL = env.str("UNDERWRITING_GATEWAY_URL", "")
GATEWAY_TOKEN = env.str("UNDERWRITING_GATEWAY_TOKEN", "")
GATEWAY_CONCURRENCY = env.int("UNDERWRITING_GATEWAY_CONCURRENCY", 64)
TOOL_ATTEMPTS = env.int("UNDERWRITING_TOOL_ATTEMPTS", 3)
TOOL_TIMEOUT_SECONDS = env.float("UNDERWRITING_TOOL_TIMEOUT_SECONDS", 60)

# The model
MODEL_ATTEMPTS = env.int("UNDERWRITING_MODEL_ATTEMPTS", 4)
MODEL_TIMEOUT_SECONDS = env.float("UNDERWRITING_MODEL_TIMEOUT_SECONDS", 180)

# Django
INSTALLED_APPS = [
    "underwriting",
    "workflows",
    "reviews",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "template_partials",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "reviews.access.SignInRequired",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
ROOT_URLCONF = "underwriting.site.urls"
ALLOWED_HOSTS: list[str] = env.list("UNDERWRITING_ALLOWED_HOSTS", default=[])
AUTH_USER_MODEL = "underwriting.User"
LOGIN_REDIRECT_URL = "queue"
LOGOUT_REDIRECT_URL = "login"
USE_I18N = False

# Static files are served straight from the packages, so there is no collectstatic step.
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
