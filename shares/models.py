from django.db import models
from django.utils.translation import gettext_lazy as _

PUBLIC_LINKS = "share.tokenLinksEnabled"


class Share(models.Model):
    """A link to a session. Its token is a key, so only the digest is kept. Ending it erases its keys."""

    id = models.UUIDField(primary_key=True)
    session = models.ForeignKey("conversations.Session", models.CASCADE, related_name="+")
    digest = models.BinaryField(null=True)
    salt = models.BinaryField(null=True)
    """With the session's key it gives the token again, so that the owner can be shown the link."""
    title_key = models.BinaryField(null=True)
    prefix = models.CharField(max_length=8)
    watermark = models.IntegerField()
    masked_secrets = models.IntegerField()
    covered_change = models.BigIntegerField(default=0)
    covered_count = models.IntegerField(default=0)
    """The owner's change number, and the session's messages, when the watermark was set."""
    view_count = models.BigIntegerField(default=0)
    last_viewed_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField()
    expires_at = models.DateTimeField(null=True)
    """Set if, and only if, the link is public."""
    revoked_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["digest"], name="one_share_for_each_token"),
            models.UniqueConstraint(
                fields=["session"], condition=models.Q(revoked_at=None), name="one_share_for_each_session"
            ),
        ]
        indexes = [
            models.Index(fields=["expires_at"], condition=models.Q(revoked_at=None), name="shares_by_expiry")
        ]

    def __str__(self) -> str:
        return audit_name(self.prefix, self.id)

    @property
    def is_public(self) -> bool:
        return self.expires_at is not None


def audit_name(prefix: str, share_id: object) -> str:
    return f"{prefix}:{share_id}"


class KeyBlock(models.Model):
    """The slot keys of a run of messages, sealed under the link's token. See `shares.keys`."""

    pk = models.CompositePrimaryKey("share_id", "number")
    share = models.ForeignKey(Share, models.CASCADE, db_index=False, related_name="+")
    number = models.IntegerField()
    sealed = models.BinaryField()

    def __str__(self) -> str:
        return f"Block {self.number} of {self.share_id}"


class Setting(models.Model):
    """A switch that admins set. It is read on every use, so it takes effect at once on every node."""

    key = models.CharField(_("setting"), max_length=64, primary_key=True)
    enabled = models.BooleanField(_("enabled"), default=False)

    class Meta:
        verbose_name = _("sharing setting")
        verbose_name_plural = _("sharing settings")

    def __str__(self) -> str:
        return self.key
