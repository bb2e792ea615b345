from django.urls import path

from vault import views

urlpatterns = [
    path("notes/", views.records, {"kind": "note", "collection": "knowledge"}, name="notes"),
    path("bookmarks/", views.records, {"kind": "bookmark", "collection": "knowledge"}, name="bookmarks"),
    path("contacts/", views.records, {"kind": "contact", "collection": "contacts"}, name="contacts"),
    path("settings/profile/", views.profile, name="profile"),
]
