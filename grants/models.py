from datetime import datetime
from uuid import uuid4

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from hashee_sdk import limits


class RequestStatus(models.TextChoices):
    PENDING = "pending", _("Waiting")
    WRAPPING = "wrapping", _("Being approved")
    APPROVED = "approved", _("Approved")
    REJECTED = "rejected", _("Rejected")
    LAPSED = "lapsed", _("Lapsed")


class ScopeStatus(models.TextChoices):
    ACTIVE = "active", _("Active")
    REVOKED = "revoked", _("Revoked")
    EXPIRED = "expired", _("Expired")


class GrantRequest(models.Model):
    """An agent's approval artifact."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, verbose_name=_("person"))
    agent = models.ForeignKey("accounts.Agent", models.CASCADE, db_index=False, verbose_name=_("agent"))
    artifact_id = models.CharField(max_length=limits.NAME_CHARS)
    session = models.ForeignKey("conversations.Session", models.SET_NULL, null=True)
    after_message_id = models.IntegerField(default=0)
    """Where the card stands in its conversation."""
    title = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    reason = models.TextField()
    scopes = models.JSONField()
    """[{id, duration_days, lookback_days}]; the look-back is null outside conversations."""
    approve_label = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    reject_label = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    status = models.CharField(_("status"), max_length=8, choices=RequestStatus, default=RequestStatus.PENDING)
    reject_reason = models.TextField(blank=True)
    created_at = models.DateTimeField(_("asked"))
    expires_at = models.DateTimeField(_("lapses"))

    class Meta:
        verbose_name = _("request")
        verbose_name_plural = _("requests")
        constraints = [
            models.UniqueConstraint(fields=["agent", "artifact_id"], name="one_request_for_each_artifact")
        ]
        indexes = [
            models.Index(
                fields=["expires_at"], condition=models.Q(status="pending"), name="requests_to_lapse"
            )
        ]

    def __str__(self) -> str:
        return str(self.id)

    def status_at(self, now: datetime) -> str:
        """A request lapses by the clock, whether or not housekeeping has noticed."""
        lapsed = self.status == RequestStatus.PENDING and now >= self.expires_at
        return RequestStatus.LAPSED if lapsed else self.status


class Grant(models.Model):
    """A signed consent. Its row is the lock that orders reads, revokes and their log rows."""

    id = models.UUIDField(primary_key=True)
    request = models.OneToOneField(GrantRequest, models.CASCADE)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, verbose_name=_("person"))
    agent = models.ForeignKey("accounts.Agent", models.CASCADE, verbose_name=_("agent"))
    log_count = models.BigIntegerField(default=0)
    approved_change = models.BigIntegerField()
    """The owner's last item change at approval."""
    created_at = models.DateTimeField(_("granted"))
    activated_at = models.DateTimeField(null=True)
    """When all that existed at approval had been wrapped. Until then the agent knows nothing of it."""
    statement = models.BinaryField()
    signature = models.BinaryField()

    class Meta:
        verbose_name = _("grant")
        verbose_name_plural = _("grants")

    def __str__(self) -> str:
        return str(self.id)


class GrantScope(models.Model):
    grant = models.ForeignKey(Grant, models.CASCADE, related_name="scopes", db_index=False)
    scope = models.CharField(_("scope"), max_length=24)
    status = models.CharField(_("status"), max_length=7, choices=ScopeStatus, default=ScopeStatus.ACTIVE)
    ends_at = models.DateTimeField(_("ends"), null=True)
    """Exclusive; null if permanent."""
    one_time = models.BooleanField()
    since_ms = models.BigIntegerField()
    tags = models.BinaryField()
    """The blind tags that it was narrowed to, joined."""
    key_box = models.BinaryField(null=True)
    """The scope key, boxed to the agent. Destroyed when the scope ends."""
    wrapped_through = models.BigIntegerField(default=0)
    served_through = models.BigIntegerField(default=0)
    """How far a one-time scope's single pass has come."""
    ended_at = models.DateTimeField(null=True)
    ended_by = models.CharField(max_length=6, blank=True)
    wraps_purged = models.BooleanField(default=False)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["grant", "scope"], name="each_scope_once_in_a_grant")]
        indexes = [
            models.Index(fields=["ends_at"], condition=models.Q(status="active"), name="scopes_to_expire"),
            models.Index(fields=["ended_at"], condition=models.Q(wraps_purged=False), name="scopes_to_purge"),
        ]

    def __str__(self) -> str:
        return self.scope

    def status_at(self, now: datetime) -> str:
        return scope_status(self.status, self.ends_at, now)


def scope_status(stored: str, ends_at: datetime | None, now: datetime) -> str:
    """A scope expires by the clock, whether or not housekeeping has noticed."""
    return ScopeStatus.EXPIRED if stored == ScopeStatus.ACTIVE and ends_at and now >= ends_at else stored


class Wrap(models.Model):
    """One revision's key, under one scope's key. An edit leaves it opening nothing."""

    pk = models.CompositePrimaryKey("scope_id", "item_id")
    scope = models.ForeignKey(GrantScope, models.CASCADE, db_index=False)
    item = models.ForeignKey("vault.Item", models.CASCADE, related_name="+")
    change = models.BigIntegerField()
    wrap_envelope = models.BinaryField()

    class Meta:
        db_table = "message_grants"

    def __str__(self) -> str:
        return f"Item {self.item_id} for scope {self.scope_id}"
