import secrets

from django import template
from django.template.context import Context

from accounts.authentication import actor_of
from events.selectors import last_number

register = template.Library()


@register.simple_tag(takes_context=True)
def gate_facts(context: Context) -> dict[str, object]:
    """What `web/lib/vault.ts` starts from, so that unlocking takes no request."""
    request = context["request"]
    keys = request.user.keys
    return {
        "userId": request.user.id,
        "keys": keys and keys.to_wire(),
        # The browser keeps its vault key sealed under this, so that the copy dies with the login.
        "loginSecret": request.session.setdefault("login_secret", secrets.token_hex(32)),
        "lastEvent": last_number(actor_of(request)),
    }
