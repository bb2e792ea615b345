"""Settings, safe by default. docs/operating.md lists the environment variables."""

from urllib.parse import urlsplit

import django_stubs_ext
from django.core.exceptions import ImproperlyConfigured

from hashee import environment
from hashee.environment import RESOURCE_DIR, env
from hashee_sdk import limits

django_stubs_ext.monkeypatch()

HASHEE_DATA_DIR = environment.data_folder()
HASHEE_DOCS_DIR = RESOURCE_DIR / "docs"
HASHEE_HOST: str = env.str("HASHEE_HOST", "") or "127.0.0.1"
HASHEE_PORT = environment.number("HASHEE_PORT", 8000, least=1, most=65535)
HASHEE_WORKERS = environment.number("HASHEE_WORKERS", 2, least=1, most=256)
HASHEE_RATE_LIMIT = environment.number("HASHEE_RATE_LIMIT", 6000, least=0)
HASHEE_PROXIES = environment.number("HASHEE_PROXIES", 0, least=0, most=10)
HASHEE_METRICS_TOKEN: str = env.str("HASHEE_METRICS_TOKEN", "")
HASHEE_SIGNING_KEY = environment.secret("HASHEE_SIGNING_KEY", HASHEE_DATA_DIR / "log-signing.key")
# Where it is empty, links take the address that the request came to.
HASHEE_BASE_URL: str = env.str("HASHEE_BASE_URL", "").rstrip("/")

_base = urlsplit(HASHEE_BASE_URL)
if HASHEE_BASE_URL and not (_base.scheme in ("http", "https") and _base.hostname and not _base.path):
    raise ImproperlyConfigured("HASHEE_BASE_URL must look like https://hashee.example.org, with no path.")

SECRET_KEY = environment.secret("HASHEE_SECRET_KEY", HASHEE_DATA_DIR / "secret.key")
DEBUG = env.bool("HASHEE_DEBUG", False)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", HASHEE_HOST, *filter(None, [_base.hostname])]
CSRF_TRUSTED_ORIGINS = [HASHEE_BASE_URL] if HASHEE_BASE_URL else []
CSRF_FAILURE_VIEW = "hashee.views.csrf_failure"
DATA_UPLOAD_MAX_MEMORY_SIZE = limits.REQUEST_BYTES

if _base.scheme == "https":
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = True
    SECURE_REDIRECT_EXEMPT = ["^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 86_400
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

DATABASES = {"default": environment.database(HASHEE_DATA_DIR)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "hashee",
    "portal",
    "grants",
    "shares",
    "exports",
    "conversations",
    "vault",
    "accounts",
    "audit",
    "events",
    "core",
    "hashee.admin_config.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
]

MIDDLEWARE = [
    "hashee.metrics.MetricsMiddleware",
    "core.middleware.RequestLogMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "hashee.static_files.Middleware",
    "core.middleware.PrivateHeadersMiddleware",
    "core.middleware.ReconnectMiddleware",
    "core.middleware.TokenCallerMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "core.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "core.middleware.RefusalMiddleware",
]

ROOT_URLCONF = "hashee.urls"
WSGI_APPLICATION = "hashee.wsgi.application"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [RESOURCE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    },
]

STATIC_URL = "/static/"
STORAGES = {"staticfiles": {"BACKEND": "hashee.static_files.Storage"}}
WHITENOISE_USE_FINDERS = True  # No collectstatic step.
WHITENOISE_AUTOREFRESH = DEBUG

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LOCALE_PATHS = [RESOURCE_DIR / "locale"]
TIME_ZONE = "UTC"

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "accounts.authentication.BearerAuthentication",
        "accounts.authentication.CookieAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["core.codecs.JsonParser"],
    "DEFAULT_RENDERER_CLASSES": ["core.codecs.JsonRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "core.codecs.AlwaysJson",
    "DEFAULT_METADATA_CLASS": None,
    "EXCEPTION_HANDLER": "core.refusals.api_refusal",
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "core.logs.JsonFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": env.str("HASHEE_LOG_LEVEL", "WARNING").upper()},
    "loggers": {
        # Django's own handlers would print, and mail, paths with share tokens in them.
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        "django.server": {"handlers": [], "level": "ERROR", "propagate": True},
    },
}

from hashee.settings_accounts import *  # noqa: E402, F403

INSTALLED_APPS += SIGN_IN_APPS  # noqa: F405
