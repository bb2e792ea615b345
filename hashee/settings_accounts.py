"""Settings for signing in."""

from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from hashee.environment import env

# socialaccount's tables are always there, so that neither the schema nor a backup depends on a setting.
SIGN_IN_APPS = ["allauth", "allauth.account", "allauth.mfa", "allauth.socialaccount"]

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["accounts.backends.Backend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "account_login"
LOGIN_REDIRECT_URL = "/"
SESSION_ENGINE = "accounts.logins"
CACHES = {"default": {"BACKEND": "accounts.cache.SignInCache"}}

ACCOUNT_ADAPTER = "accounts.adapters.AccountAdapter"
ACCOUNT_FORMS = {"login": "accounts.forms.SignInForm"}
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_RATE_LIMITS = {
    "login": "120/m/ip",  # An office may have one address. It is failures that are held low.
    "login_failed": "10/m/ip,5/5m/key",
    "reset_password": "10/m/ip,3/h/key",
    "manage_email": "5/h/user",
}

MFA_ADAPTER = "accounts.adapters.SecondFactorAdapter"
MFA_TOTP_ISSUER = "Hashee"
MFA_TOTP_TOLERANCE = 1
MFA_ALLOW_UNVERIFIED_EMAIL = True

HASHEE_SENDS_MAIL = bool(env.str("HASHEE_EMAIL_URL", ""))
if HASHEE_SENDS_MAIL:
    DEFAULT_FROM_EMAIL = env.str("HASHEE_EMAIL_FROM", "")
    if not (
        DEFAULT_FROM_EMAIL and env.str("HASHEE_EMAIL_URL").startswith(("smtp:", "smtp+tls:", "smtp+ssl:"))
    ):
        raise ImproperlyConfigured(
            "HASHEE_EMAIL_URL must look like smtp+tls://USER:PASSWORD@HOST:587, and needs HASHEE_EMAIL_FROM."
        )
    globals().update(env.email_url("HASHEE_EMAIL_URL"), EMAIL_TIMEOUT=10)

HASHEE_OIDC_ISSUER: str = env.str("HASHEE_OIDC_ISSUER", "").rstrip("/")
HASHEE_OIDC_NAME: str = env.str("HASHEE_OIDC_NAME", "") or urlsplit(HASHEE_OIDC_ISSUER).hostname or ""
HASHEE_OIDC_SIGN_UP: bool = env.bool("HASHEE_OIDC_SIGN_UP", False)
if HASHEE_OIDC_ISSUER:
    # It is TLS that vouches for the provider's answers.
    _issuer = urlsplit(HASHEE_OIDC_ISSUER)
    if _issuer.scheme != "https" and _issuer.hostname not in ("127.0.0.1", "::1", "localhost"):
        raise ImproperlyConfigured("HASHEE_OIDC_ISSUER must begin with https://.")
    SIGN_IN_APPS.append("allauth.socialaccount.providers.openid_connect")
    SOCIALACCOUNT_ADAPTER = "accounts.views_oidc.Adapter"
    SOCIALACCOUNT_PROVIDERS = {
        "openid_connect": {
            "APP": {
                "provider_id": "oidc",
                "name": HASHEE_OIDC_NAME,
                "client_id": env.str("HASHEE_OIDC_CLIENT_ID"),
                "secret": env.str("HASHEE_OIDC_CLIENT_SECRET"),
                "settings": {
                    "server_url": HASHEE_OIDC_ISSUER,
                    "scope": ["openid", "profile"],
                    "oauth_pkce_enabled": True,
                    "fetch_userinfo": False,
                },
            }
        }
    }
