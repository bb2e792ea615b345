from django.conf import settings
from django.http import HttpRequest


def absolute_url(path: str, request: HttpRequest | None = None) -> str:
    """An address to give to other people."""
    if settings.HASHEE_BASE_URL:
        return f"{settings.HASHEE_BASE_URL}{path}"
    return request.build_absolute_uri(path) if request else f"{listening_url()}{path}"


def listening_url() -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.HASHEE_HOST, settings.HASHEE_HOST)  # noqa: S104
    return f"http://{f'[{host}]' if ':' in host else host}:{settings.HASHEE_PORT}"
