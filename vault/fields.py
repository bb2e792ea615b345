from typing import Any
from uuid import UUID

from rest_framework import serializers

from hashee_sdk import limits
from hashee_sdk.errors import HasheeError
from hashee_sdk.formats.items import Header, SealedItem
from vault.services import Upload


class UploadField(serializers.Field[Upload, Any, Any, Any]):
    """A sealed item. One field rather than a nested serializer, which would cost more than its signature check."""

    def to_internal_value(self, data: Any) -> Upload:
        try:
            sealed = SealedItem.from_wire(data)
            replaces = data.get("replaces")
            sources = [UUID(data[name]) if data.get(name) else None for name in ("source", "source_digest")]
            upload = Upload(sealed, Header.decode(sealed.header), replaces and int(replaces), *sources)
        except (AttributeError, KeyError, TypeError, ValueError, HasheeError):
            raise serializers.ValidationError(
                "Must be a sealed item: header, body and signature in base64."
            ) from None
        if max(len(sealed.body), len(sealed.private or b"")) > limits.ITEM_BYTES:
            raise HasheeError(
                "PAYLOAD_TOO_LARGE", f"An item may hold {limits.ITEM_BYTES // limits.MIB} MiB at most."
            )
        return upload
