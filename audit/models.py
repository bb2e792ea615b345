"""The two logs, and what is derived from them. Nothing here has a foreign key: a row outlives its subjects.

A log row's id begins with its time (see `audit.ids`), so order and date filters need no further index.
"""

from django.db import models
from django.utils.translation import gettext_lazy as _


class GrantAccessLog(models.Model):
    class Action(models.TextChoices):
        GRANTED = "granted", _("Granted")
        READ = "read", _("Read")
        DENIED = "denied", _("Denied")
        REVOKED = "revoked", _("Revoked")
        EXPIRED = "expired", _("Expired")

    id = models.UUIDField(primary_key=True)
    grant_id = models.UUIDField(_("grant"))
    number = models.BigIntegerField(_("number"))
    """Counts a grant's rows from 1 with no gap, so that a missing one shows."""
    agent_id = models.UUIDField(_("agent"))
    user_id = models.UUIDField(_("person"))
    scope = models.TextField(_("scope"))
    action = models.TextField(_("action"), choices=Action)
    revoked_by = models.TextField(_("revoked by"), null=True)  # noqa: DJ001
    item_count = models.IntegerField(_("items"), null=True)
    accessed_at = models.DateTimeField(_("time"))
    metadata = models.JSONField(_("details"), default=dict)

    class Meta:
        db_table = "grant_access_log"
        default_permissions = ["view"]
        verbose_name = _("access log row")
        verbose_name_plural = _("access log")
        constraints = [models.UniqueConstraint(fields=["grant_id", "number"], name="access_log_number")]
        indexes = [
            # The columns after the id let a second filter be tested without fetching each row.
            models.Index(fields=["user_id", "id", "agent_id", "scope"], name="access_log_user"),
            models.Index(fields=["agent_id", "id", "scope"], name="access_log_agent"),
            models.Index(fields=["scope", "id"], name="access_log_scope"),
            # Nearly every row is a read, and pays nothing for this one.
            models.Index(fields=["action", "id"], name="access_log_rare", condition=~models.Q(action="read")),
        ]

    def __str__(self) -> str:
        return str(self.id)


class AuditLog(models.Model):
    class Action(models.TextChoices):
        CREATE = "CREATE", _("Create")
        READ = "READ", _("Read")
        UPDATE = "UPDATE", _("Update")
        DELETE = "DELETE", _("Delete")

    id = models.UUIDField(primary_key=True)
    occurred_at = models.DateTimeField(_("time"))
    actor_kind = models.TextField(_("kind of actor"))
    actor_id = models.UUIDField(_("actor"))
    user_id = models.UUIDField(_("person"), null=True)
    """Whose data or account the row concerns."""
    action = models.TextField(_("action"), choices=Action)
    object_type = models.TextField(_("object type"))
    object_id = models.TextField(_("object"))
    metadata = models.JSONField(_("details"), default=dict)

    class Meta:
        db_table = "audit_log"
        default_permissions = ["view"]
        verbose_name = _("audit log row")
        verbose_name_plural = _("audit log")
        indexes = [
            models.Index(fields=["user_id", "id"], name="audit_log_user"),
            models.Index(fields=["actor_id", "id"], name="audit_log_actor"),
            models.Index(fields=["object_id", "id"], name="audit_log_object"),
            models.Index(fields=["object_type", "id"], name="audit_log_type"),
            models.Index(fields=["action", "id"], name="audit_log_rare", condition=~models.Q(action="READ")),
        ]

    def __str__(self) -> str:
        return str(self.id)


class Queued(models.Model):
    """A log row that awaits sealing. A trigger adds it in the row's own transaction, so none is skipped."""

    log = models.TextField()
    row_id = models.UUIDField()

    class Meta:
        db_table = "audit_queue"
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.log} {self.row_id}"


class Leaf(models.Model):
    """A log row's place in the Merkle tree."""

    position = models.BigIntegerField(primary_key=True)
    log = models.TextField()
    row_id = models.UUIDField(unique=True)
    hashes = models.BinaryField()
    """The leaf's hash, then that of each ever larger subtree that this leaf completes."""

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Leaf {self.position}"


class Epoch(models.Model):
    """A run of checkpoints, each of which extends the last. A restore from backup begins another."""

    number = models.IntegerField(primary_key=True)
    started_at = models.DateTimeField()
    start_size = models.BigIntegerField()
    verifier_key = models.TextField()
    checkpoint = models.TextField()
    """The epoch's latest signed checkpoint."""

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Epoch {self.number}"


class Tally(models.Model):
    """How many sealed rows of one kind a day has. Summaries add these up instead of scanning a log."""

    class Kind(models.TextChoices):
        GRANT_READS = "grant"
        AGENT_READS = "agent"
        AGENT_DENIALS = "denied"
        ANONYMOUS_VIEWS = "anonymous"

    pk = models.CompositePrimaryKey("kind", "subject_id", "scope", "day")
    kind = models.TextField(choices=Kind)
    subject_id = models.UUIDField()
    scope = models.TextField()
    day = models.DateField()
    total = models.BigIntegerField()
    last_at = models.DateTimeField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.kind} {self.subject_id} on {self.day}"
