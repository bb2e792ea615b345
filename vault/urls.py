from django.urls import include, path, register_converter
from django.urls.converters import StringConverter

from hashee_sdk.scopes import COLLECTIONS
from vault import api


class CollectionConverter(StringConverter):
    regex = "|".join(COLLECTIONS)


register_converter(CollectionConverter, "collection")

urlpatterns = [
    path("v1/items/<collection:collection>", api.ItemsView.as_view()),
    path("v1/items/<collection:collection>/delete", api.DeleteItemsView.as_view()),
    path("v1/items/<collection:collection>/packed", api.PackedItemsView.as_view()),
    path("v1/items/<collection:collection>/segments", api.SegmentsView.as_view()),
    path("v1/items/<collection:collection>/<uuid:item_id>", api.ItemView.as_view()),
    path("", include("vault.urls_pages")),
]
