from uuid import UUID

from django.http import HttpResponse
from rest_framework import serializers
from rest_framework.request import Request

from core.api import ApiView
from core.envelope import ok
from core.fields import BatchField, CountField, IdsField, Shape
from core.schema import describe
from hashee_sdk import limits
from vault import selectors, services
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
        query = self.query(ItemsQuery)
        newest_first = query.pop("order") == "newest"
        items, cursor = selectors.records(
            actor=self.actor, collection=collection, newest_first=newest_first, **query
        )
        return ok({"items": items, "next_cursor": cursor and str(cursor)})

    @describe(body=Items)
    def post(self, request: Request, collection: str) -> HttpResponse:
        """Write sealed items, new or revised."""
        uploads = self.body(Items)["items"]
        return ok(
            {"revisions": services.put_records(actor=self.actor, collection=collection, uploads=uploads)}
        )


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
