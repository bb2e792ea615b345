from django import template
from django.conf import settings

register = template.Library()


@register.simple_tag
def oidc_provider() -> str:
    """Its name, or nothing if there is none."""
    return settings.HASHEE_OIDC_NAME if settings.HASHEE_OIDC_ISSUER else ""
