from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from accounts.authentication import actor_of
from shares.models import PUBLIC_LINKS, Setting
from shares.services import set_public_links


@admin.register(Setting)
class SettingAdmin(admin.ModelAdmin[Setting]):
    list_display = fields = ("key", "meaning", "enabled")
    readonly_fields = ["key", "meaning"]
    actions = None

    @admin.display(description=_("meaning"))
    def meaning(self, setting: Setting) -> str:
        return str(
            _(
                "People may make links that open without signing in, and that expire. "
                "Turning it off closes every such link at once, until it is turned on again."
            )
        )

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        Setting.objects.get_or_create(key=PUBLIC_LINKS)  # No row means "off", and leaves nothing to click.
        return super().changelist_view(request, extra_context)

    def save_model(self, request: HttpRequest, obj: Setting, form: Any, change: bool) -> None:
        set_public_links(actor=actor_of(request), enabled=obj.enabled)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Setting | None = None) -> bool:
        return False
