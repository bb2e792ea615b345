from typing import Any
from uuid import UUID

from django.http import HttpResponse
from rest_framework import serializers
from rest_framework.request import Request

from core.api import ApiView
from core.envelope import ok
from core.fields import BatchField, CountField, IdsField, Shape
from core.schema import describe
from hashee_sdk import limits
from hashee_sdk.formats.primitives import Part, frame
from vault import segments, selectors, services
from vault.fields import UploadField


class ItemsQuery(Shape):
    limit = CountField(min_value=1, max_value=limits.PAGE_ITEMS, default=limits.PAGE_ITEMS)
    cursor = CountField(default=None)
    order = serializers.ChoiceField(["oldest", "newest"], default="oldest")


class Items(Shape):
    items = BatchField(UploadField(), limits.BATCH_ITEMS)


class ItemIds(Shape):
    ids = IdsField(limits.BATCH_ITEMS)


class ItemsView(ApiView):
    @describe(query=ItemsQuery)
    def get(self, request: Request, collection: str) -> HttpResponse:
        """A page of the person's sealed items, in the order of writing."""
        rows, cursor = _page(self, collection)
        return ok({"items": [selectors.wire(row) for row in rows], "next_cursor": cursor and str(cursor)})

    @describe(body=Items)
    def post(self, request: Request, collection: str) -> HttpResponse:
        """Write sealed items, new or revised."""
        uploads = self.body(Items)["items"]
        return ok(
            {"revisions": services.put_records(actor=self.actor, collection=collection, uploads=uploads)}
        )


class PackedItemsView(ApiView):
    @describe(query=ItemsQuery)
    def get(self, request: Request, collection: str) -> HttpResponse:
        """The same page as length-prefixed bytes, which a browser reads faster than base64 in JSON."""
        rows, cursor = _page(self, collection)
        parts: list[Part] = []
        for revision, header, body, signature, private in rows:
            parts += (revision, frame(header, body, signature, private or b""))
        return HttpResponse(frame(cursor or 0, frame(*parts)), content_type="application/octet-stream")


class SegmentsView(ApiView):
    def get(self, request: Request, collection: str) -> HttpResponse:
        """The collection as runs of revisions, each with a version, for keeping a copy up to date."""
        return ok(segments.segments(actor=self.actor, collection=collection))


class ItemView(ApiView):
    def get(self, request: Request, collection: str, item_id: UUID) -> HttpResponse:
        """One sealed item."""
        return ok(selectors.record(actor=self.actor, collection=collection, item_id=item_id))


class DeleteItemsView(ApiView):
    @describe(body=ItemIds)
    def post(self, request: Request, collection: str) -> HttpResponse:
        """Erase items. Ids that are gone already are passed over."""
        return ok(
            {
                "deleted": services.delete_records(
                    actor=self.actor, collection=collection, **self.body(ItemIds)
                )
            }
        )


def _page(view: ApiView, collection: str) -> tuple[list[tuple[Any, ...]], int | None]:
    query = view.query(ItemsQuery)
    newest_first = query.pop("order") == "newest"
    return selectors.records(actor=view.actor, collection=collection, newest_first=newest_first, **query)
