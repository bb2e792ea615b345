from django.conf import settings
from django.db import models


class Session(models.Model):
    """A conversation. Its title and messages are sealed items."""

    id = models.UUIDField(primary_key=True)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, db_index=False)
    agent = models.ForeignKey("accounts.Agent", models.PROTECT, null=True)
    """Set if the session is live: the agent hears the person's new messages, and may answer."""
    key_box = models.BinaryField(null=True)
    parent = models.ForeignKey("self", models.DO_NOTHING, null=True, related_name="side_tasks")
    last_position = models.IntegerField(default=0)
    source_digest = models.UUIDField(null=True)
    """A keyed hash of what was imported."""
    created_at = models.DateTimeField()
    updated_at = models.DateTimeField()
    archived_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["owner", "-updated_at", "-id"], name="sessions_by_activity")]

    def __str__(self) -> str:
        return str(self.id)

    @property
    def kind(self) -> str:
        return "SIDE_TASK" if self.parent_id else "NORMAL"


class Retraction(models.Model):
    """A message that was deleted on purpose, so that neither a retry nor an import brings it back."""

    pk = models.CompositePrimaryKey("session_id", "uid")
    session = models.ForeignKey(Session, models.CASCADE, db_index=False)
    uid = models.UUIDField()
    position = models.IntegerField()

    def __str__(self) -> str:
        return f"Message {self.position} of {self.session_id}"
