"""The group of people who may look at the logs and grants in the admin, and change nothing."""

from django.apps.registry import Apps

GROUP = "Auditors"
_MAY_VIEW = {
    ("audit", "grantaccesslog"): "access log row",
    ("audit", "auditlog"): "audit log row",
    ("grants", "grant"): "grant",
    ("grants", "grantrequest"): "request",
    ("accounts", "agent"): "agent",
}


def create_group(apps: Apps) -> None:
    """Django makes permissions only after the last migration, so this makes the ones that it needs."""
    content_types = apps.get_model("contenttypes", "ContentType")._default_manager
    permissions = apps.get_model("auth", "Permission")._default_manager
    group, _ = apps.get_model("auth", "Group")._default_manager.get_or_create(name=GROUP)
    for (app_label, model), name in _MAY_VIEW.items():
        content_type, _ = content_types.get_or_create(app_label=app_label, model=model)
        permission, _ = permissions.get_or_create(
            content_type=content_type, codename=f"view_{model}", defaults={"name": f"Can view {name}"}
        )
        group.permissions.add(permission)
