"""How a log row becomes a leaf: its values, exactly as the API gives them, in one canonical JSON array."""

from collections.abc import Mapping, Sequence

import orjson

from hashee_sdk.transparency.merkle import leaf_hash

ACCESS_LOG = "grant_access_log"
AUDIT_LOG = "audit_log"
FIELDS = {
    ACCESS_LOG: (
        "id",
        "grant_id",
        "number",
        "agent_id",
        "user_id",
        "scope",
        "action",
        "revoked_by",
        "item_count",
        "accessed_at",
        "metadata",
    ),
    AUDIT_LOG: (
        "id",
        "occurred_at",
        "actor_kind",
        "actor_id",
        "user_id",
        "action",
        "object_type",
        "object_id",
        "metadata",
    ),
}


def encode(log: str, values: Sequence[object]) -> bytes:
    return orjson.dumps([f"hashee/v1/{log}", *values], option=orjson.OPT_SORT_KEYS)


def hash_of(log: str, row: Mapping[str, object]) -> bytes:
    return leaf_hash(encode(log, [row[field] for field in FIELDS[log]]))
