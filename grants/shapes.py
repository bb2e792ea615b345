"""What the grant routes accept."""

from typing import Any

from rest_framework import serializers

from core.fields import Base64Field, BatchField, CountField, Shape, Signed
from hashee_sdk import limits
from hashee_sdk.formats.keys import TAG_BYTES
from hashee_sdk.formats.primitives import KEY_BYTES, SEAL_OVERHEAD, unb64
from hashee_sdk.scopes import CONVERSATIONS, DEFAULT_DAYS, PERMANENT, SCOPES, default_lookback_days

_SCOPE_IDS = list(SCOPES)


class AskedScope(Shape):
    id = serializers.ChoiceField(_SCOPE_IDS)
    duration_days = CountField(min_value=PERMANENT, max_value=limits.DURATION_DAYS, default=DEFAULT_DAYS)
    lookback_days = CountField(min_value=1, max_value=limits.LOOKBACK_DAYS, default=None, allow_null=True)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if SCOPES[attrs["id"]].collection == CONVERSATIONS:
            attrs["lookback_days"] = attrs["lookback_days"] or default_lookback_days(attrs["duration_days"])
        elif attrs["lookback_days"]:
            raise serializers.ValidationError({"lookback_days": "Only conversation scopes have a look-back."})
        return attrs


class Asked(Shape):
    scopes = BatchField(AskedScope(), len(SCOPES), allow_empty=False)
    reason = serializers.CharField(max_length=limits.REASON_CHARS)
    revocable = serializers.BooleanField(default=True)

    def validate_scopes(self, scopes: list[dict[str, Any]]) -> list[dict[str, Any]]:
        if len({scope["id"] for scope in scopes}) < len(scopes):
            raise serializers.ValidationError("Name each scope once.")
        return scopes

    def validate_revocable(self, revocable: bool) -> bool:
        if not revocable:
            raise serializers.ValidationError("Every grant is revocable.")
        return revocable


class ApprovalPayload(Shape):
    request = Asked()
    approve_label = serializers.CharField(max_length=limits.NAME_CHARS, allow_blank=True, default="")
    reject_label = serializers.CharField(max_length=limits.NAME_CHARS, allow_blank=True, default="")
    timeout_s = CountField(min_value=1, max_value=limits.REQUEST_TIMEOUT_S, default=86_400)


class Artifact(Shape):
    artifact_id = serializers.CharField(max_length=limits.NAME_CHARS)
    subtype = serializers.ChoiceField(["approval"])
    title = serializers.CharField(max_length=limits.NAME_CHARS, allow_blank=True, default="")
    payload = ApprovalPayload()


class NewRequest(Shape):
    conversation_id = serializers.UUIDField(default=None, allow_null=True)
    user_id = serializers.UUIDField(default=None, allow_null=True)
    artifact = Artifact()


class RequestsQuery(Shape):
    status = serializers.ChoiceField(["open", "all"], default="open")
    conversation_id = serializers.UUIDField(default=None)


class Approval(Signed):
    key_boxes = serializers.DictField(child=Base64Field())


class Rejection(Shape):
    reason = serializers.CharField(max_length=limits.REASON_CHARS, allow_blank=True, default="")


class CoverageQuery(Shape):
    scope = serializers.ChoiceField(_SCOPE_IDS)
    lookback_days = CountField(max_value=limits.LOOKBACK_DAYS, default=0)
    tag = BatchField(Base64Field(size=TAG_BYTES), limits.TAGS, default=list)


class GrantsQuery(Shape):
    agent_id = serializers.UUIDField(default=None)
    user_id = serializers.UUIDField(default=None)


class OneScope(Shape):
    scope = serializers.ChoiceField(_SCOPE_IDS, source="scope_id", default=None)


class ReadQuery(Shape):
    user_id = serializers.UUIDField()
    scope = serializers.ChoiceField(_SCOPE_IDS)
    tag = BatchField(Base64Field(size=TAG_BYTES), limits.TAGS, source="tags", default=tuple)
    since = serializers.DateTimeField(default=None)
    until = serializers.DateTimeField(default=None)
    limit = CountField(min_value=1, max_value=limits.PAGE_ITEMS, default=50)
    cursor = CountField(default=0)


class EnvelopesField(serializers.Field[dict[int, bytes], Any, Any, Any]):
    """[[revision, envelope], ...]"""

    def to_internal_value(self, data: Any) -> dict[int, bytes]:
        try:
            envelopes = {
                int(revision): unb64(envelope) for revision, envelope in data[: limits.WRAP_BATCH + 1]
            }
        except (KeyError, TypeError, ValueError):
            raise serializers.ValidationError("Must be a list of [revision, base64 envelope].") from None
        if len(data) > limits.WRAP_BATCH or any(
            len(e) != KEY_BYTES + SEAL_OVERHEAD for e in envelopes.values()
        ):
            raise serializers.ValidationError(f"Must be {limits.WRAP_BATCH} wrapped keys at most.")
        return envelopes


class ScopeOfGrant(Shape):
    grant_id = serializers.UUIDField()
    scope = serializers.ChoiceField(_SCOPE_IDS)


class WrapsOfScope(ScopeOfGrant):
    envelopes = EnvelopesField()


class WrapExchange(Shape):
    done = BatchField(WrapsOfScope(), limits.WRAP_BATCH, default=list)
    skip = BatchField(ScopeOfGrant(), limits.WRAP_BATCH, default=list)
    grant_id = serializers.UUIDField(default=None, allow_null=True)
