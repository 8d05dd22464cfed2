"""Settings, read from the environment. docs/settings.md describes each one."""

import os
from datetime import timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import platformdirs

from underwriting.plumbing.databricks import WORKSPACE_SETTINGS, Workspace
from underwriting.site.environment import Environment, group_roles, web_address
from underwriting.site.postgres.configuration import database, postgres_url

env = Environment()
MALFORMED_SETTINGS = env.problems

# `demo` leaves its addresses and generated secrets here, so that other commands find them.
HOME = Path(env.str("UNDERWRITING_HOME", platformdirs.user_data_dir("underwriting"))).absolute()
NAMES_READ_FROM_HOME = env.fill_from_demo(HOME / "settings.env")

# Secrets. In each list the first key is used and the others are still accepted.
SECRET_KEY = env.str("UNDERWRITING_SECRET_KEY", "")
AUDIT_KEYS: list[str] = env.list("UNDERWRITING_AUDIT_KEYS", default=[])
LOST_AUDIT_KEYS: list[str] = env.list("UNDERWRITING_LOST_AUDIT_KEYS", default=[])  # their ids
PAYLOAD_KEYS: list[str] = env.list("UNDERWRITING_PAYLOAD_KEYS", default=[])
DATA_KEYS: list[str] = env.list("UNDERWRITING_DATA_KEYS", default=[])  # else the audit keys serve

# The lender
TIME_ZONE = env.parsed(
    "UNDERWRITING_TIME_ZONE",
    "America/New_York",
    lambda name: ZoneInfo(name).key,
    "a time zone such as America/Chicago",
)
REVIEW_OVERDUE_AFTER = timedelta(hours=env.duration("UNDERWRITING_REVIEW_OVERDUE_HOURS", 48))
POLICY_FROM_TABLE = env.bool("UNDERWRITING_POLICY_FROM_TABLE", False)
POLICY_TABLE_MAX_AGE = timedelta(hours=env.duration("UNDERWRITING_POLICY_TABLE_MAX_AGE_HOURS", 24))

# Postgres
DATABASE_POOL_SIZE = env.count("UNDERWRITING_DATABASE_POOL_SIZE", 8)
DATABASES = {"default": database(env, DATABASE_POOL_SIZE)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# The worker. Temporal's address and credentials are TEMPORAL_*, which its SDK reads.
TASK_QUEUE = env.str("UNDERWRITING_TASK_QUEUE", "underwriting")
DATABASE_ATTEMPTS = env.count("UNDERWRITING_DATABASE_ATTEMPTS", 5)
DATABASE_TIMEOUT_SECONDS = env.duration("UNDERWRITING_DATABASE_TIMEOUT_SECONDS", 15)

# The change feed and retention
FEED_URL = env.str("UNDERWRITING_FEED_URL", "")
FEED_INTERVAL_SECONDS = env.duration("UNDERWRITING_FEED_INTERVAL_SECONDS", 15)
RETENTION_MONTHS = env.count("UNDERWRITING_RETENTION_MONTHS", 60)
PURGE_DATABASE: dict[str, object] = env.parsed(
    "UNDERWRITING_PURGE_DATABASE_URL", {}, postgres_url, "an address like DATABASE_URL"
)

# Evidence
GATEWAY_URL = env.address("UNDERWRITING_GATEWAY_URL")
GATEWAY_TOKEN = env.str("UNDERWRITING_GATEWAY_TOKEN", "")
SMARTAPI_URL = env.address("UNDERWRITING_SMARTAPI_URL")
SMARTAPI_USER = env.needed("UNDERWRITING_SMARTAPI_USER", by="UNDERWRITING_SMARTAPI_URL")
SMARTAPI_PASSWORD = env.needed("UNDERWRITING_SMARTAPI_PASSWORD", by="UNDERWRITING_SMARTAPI_URL")
SMARTAPI_INTERFACE = env.needed("UNDERWRITING_SMARTAPI_INTERFACE", by="UNDERWRITING_SMARTAPI_URL")
if not (SMARTAPI_INTERFACE.isascii() and SMARTAPI_INTERFACE.isprintable()):
    env.problems.append("UNDERWRITING_SMARTAPI_INTERFACE must be one line of ASCII.")
GATEWAY_CONCURRENCY = env.count("UNDERWRITING_GATEWAY_CONCURRENCY", 64)
TOOL_ATTEMPTS = env.count("UNDERWRITING_TOOL_ATTEMPTS", 3)
TOOL_TIMEOUT_SECONDS = env.duration("UNDERWRITING_TOOL_TIMEOUT_SECONDS", 60)

# The model. With no URL, the default agent advises.
MODEL_URL = env.address("UNDERWRITING_MODEL_URL")
MODEL_NAME = env.str("UNDERWRITING_MODEL_NAME", "")
MODEL_KEY = env.str("UNDERWRITING_MODEL_KEY", "")
MODEL_API = env.one_of("UNDERWRITING_MODEL_API", "chat", "responses")
MODEL_FORCE_TOOLS = env.bool("UNDERWRITING_MODEL_FORCE_TOOLS", False)
_workspace = [env.str(name, "") for name in WORKSPACE_SETTINGS]
DATABRICKS_WORKSPACE = Workspace(*_workspace) if all(_workspace) else None
MODEL_CONCURRENCY = env.count("UNDERWRITING_MODEL_CONCURRENCY", 16)
MODEL_MAX_TOKENS = env.count("UNDERWRITING_MODEL_MAX_TOKENS", 2000)
MODEL_ATTEMPTS = env.count("UNDERWRITING_MODEL_ATTEMPTS", 4)
MODEL_TIMEOUT_SECONDS = env.duration("UNDERWRITING_MODEL_TIMEOUT_SECONDS", 180)

# How many imported cases are assessed at once. It is enough to keep the slowest outside service
# busy, but so few that a person's case never waits long behind them.
_slots = GATEWAY_CONCURRENCY // 2 if GATEWAY_URL or SMARTAPI_URL else 8
_slots = 2 * MODEL_CONCURRENCY if MODEL_URL else _slots
BULK_SLOTS = env.count("UNDERWRITING_BULK_SLOTS", max(_slots, 1))

# The API
API_REQUESTS_PER_MINUTE = env.count("UNDERWRITING_API_REQUESTS_PER_MINUTE", 12_000)

# Operations
TEMPORAL_UI_URL = env.address("UNDERWRITING_TEMPORAL_UI_URL")
TEMPORAL_NAMESPACE = env.str("TEMPORAL_NAMESPACE", "default")
METRICS_TOKEN = env.str("UNDERWRITING_METRICS_TOKEN", "")
if 0 < len(METRICS_TOKEN) < 32:
    env.problems.append("UNDERWRITING_METRICS_TOKEN must be 32 or more random characters.")
# The web server and the worker add JSON logs to this. The pool would report every try to connect.
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "loggers": {"psycopg.pool": {"level": "ERROR"}},
}

# Django
INSTALLED_APPS = [
    "underwriting.site.apps.UnderwritingConfig",
    "underwriting.site.apps.SiteConfig",
    "reviews",
    "django.contrib.admin.apps.SimpleAdminConfig",  # The URLs load its pages; a worker need not.
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "csp",
    "django_htmx",
    "ninja",  # so that the API's reference page comes from here, and not from a CDN
    "template_partials",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "underwriting.site.sessions.no_store",
    "underwriting.site.probes.answer_probes",
    "underwriting.site.logs.log_requests",
    "reviews.api.problems.errors_as_problems",
    "underwriting.site.size_limit.refuse_oversized",
    "underwriting.site.sessions.sign_out_in_an_outage",
    "underwriting.site.outage.fail_fast",
    "django_htmx.middleware.HtmxMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "underwriting.site.sessions.idle_timeout",
    "underwriting.site.sessions.SignInRequired",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
    "underwriting.site.own_texts.show_own_texts",
    "reviews.quality.glimpses.record_glimpses",
    "underwriting.site.unsent.ExplainFormTargets",
    "underwriting.site.guard.GuardForms",
]
# `templates` and `static` are at the top of a checkout. The wheel carries them inside the package.
_package = Path(__file__).parents[1]
ASSETS = _package if (_package / "templates/desk").exists() else _package.parent
_in_every_page = [
    "django.template.context_processors.request",
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages",
]
# The desk's pages are Jinja, for speed. The admin site needs Django's own templates.
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.jinja2.Jinja2",
        "DIRS": [ASSETS / "templates/desk"],
        "APP_DIRS": True,
        "OPTIONS": {
            "environment": "underwriting.site.templating.DeskEnvironment",
            "context_processors": [*_in_every_page, "underwriting.site.templating.csrf_once"],
        },
    },
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["underwriting.site.guard"],
            "libraries": {"compliance": "underwriting.compliance.tags"},
            "context_processors": _in_every_page,
        },
    },
]
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"
WEB_PROCESSES = env.count("WEB_CONCURRENCY", min(os.cpu_count() or 1, 4))
ROOT_URLCONF = "underwriting.site.urls"
ALLOWED_HOSTS: list[str] = env.list("UNDERWRITING_ALLOWED_HOSTS", default=[])
AUTH_USER_MODEL = "underwriting.User"
LOGIN_REDIRECT_URL = "queue"
LOGOUT_REDIRECT_URL = "login"
CSRF_FAILURE_VIEW = "underwriting.site.unsent.csrf_failure"
USE_I18N = False

# HTTPS. A proxy's headers are believed only when these settings say that there is one.
HTTPS = env.bool("UNDERWRITING_HTTPS", True)
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = HTTPS
SECURE_REDIRECT_EXEMPT = [r"^(healthz|readyz|metrics)$"]  # Probes come from behind the proxy.
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if HTTPS else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
_header = env.str("UNDERWRITING_PROXY_HEADER", "").upper().replace("-", "_")
SECURE_PROXY_SSL_HEADER = (f"HTTP_{_header}", "https") if _header else None
PROXY_COUNT = env.int("UNDERWRITING_PROXY_COUNT", 1 if _header else 0)
CSRF_TRUSTED_ORIGINS: list[str] = env.parsed(
    "UNDERWRITING_TRUSTED_ORIGINS",
    [],
    lambda text: [web_address(origin.strip().rstrip("/")) for origin in text.split(",")],
    "a list like https://loans.example.com,https://other.example.com",
)
DATA_UPLOAD_MAX_NUMBER_FIELDS = 2000  # the largest price grid has 1,500
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "form-action": ["'self'"],
        "base-uri": ["'none'"],
        "frame-ancestors": ["'none'"],
        "object-src": ["'none'"],
    }
}

# Single sign-on
OIDC_ISSUER = env.address("UNDERWRITING_OIDC_ISSUER")
OIDC_RP_CLIENT_ID = env.needed("UNDERWRITING_OIDC_CLIENT_ID", by="UNDERWRITING_OIDC_ISSUER")
OIDC_RP_CLIENT_SECRET = env.needed("UNDERWRITING_OIDC_CLIENT_SECRET", by="UNDERWRITING_OIDC_ISSUER")
OIDC_GROUP_ROLES: list[tuple[str, str]] = env.parsed(
    "UNDERWRITING_OIDC_GROUPS",
    [],
    group_roles,
    "like Lenders=underwriter,Leads=supervisor,Audit=compliance,Platform=engineer",
)
env.needed("UNDERWRITING_OIDC_GROUPS", by="UNDERWRITING_OIDC_ISSUER")
OIDC_GROUPS_CLAIM = env.str("UNDERWRITING_OIDC_GROUPS_CLAIM", "groups")
OIDC_RP_SCOPES = env.str("UNDERWRITING_OIDC_SCOPES", "openid profile email")
OIDC_RP_SIGN_ALGO = "RS256"
OIDC_USE_PKCE = True
OIDC_TIMEOUT = 10
if HTTPS and OIDC_ISSUER.startswith("http:"):
    env.problems.append("UNDERWRITING_OIDC_ISSUER must start with https://.")

# Signing in
IDLE_SECONDS = env.duration("UNDERWRITING_IDLE_MINUTES", 30) * 60
SESSION_COOKIE_AGE = round(env.duration("UNDERWRITING_SESSION_HOURS", 12) * 3600)
SESSION_ENGINE = "underwriting.site.sessions"
SESSION_EXPIRE_AT_BROWSER_CLOSE = True
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "underwriting.site.oidc.Backend"
    if OIDC_ISSUER
    else "underwriting.site.sessions.PasswordBackend",
]
_validators = "django.contrib.auth.password_validation"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"{_validators}.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": f"{_validators}.CommonPasswordValidator"},
    {"NAME": f"{_validators}.NumericPasswordValidator"},
    {"NAME": f"{_validators}.UserAttributeSimilarityValidator"},
]
# A lock-out applies to one user name from one address. Locking the address would shut out a whole
# office, and locking the name would let a stranger shut out its owner.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_CLIENT_IP_CALLABLE = "underwriting.site.throttling.client_address"
AXES_FAILURE_LIMIT = env.count("UNDERWRITING_LOGIN_ATTEMPTS", 5)
AXES_COOLOFF_TIME = timedelta(minutes=env.duration("UNDERWRITING_LOCKOUT_MINUTES", 15))
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_TEMPLATE = "registration/locked_out.html"
AXES_ENABLED = not OIDC_ISSUER
AXES_RESET_ON_SUCCESS = True
AXES_ENABLE_RETRY_AFTER_HEADER = True
AXES_ENABLE_ADMIN = AXES_VERBOSE = False

# Static files are served from where they lie, so there is no collectstatic step.
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True
