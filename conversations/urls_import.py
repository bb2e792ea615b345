from django.urls import path

from conversations import api_import

urlpatterns = [
    path("v1/import/digests", api_import.DigestsView.as_view()),
    path("v1/import/folder-notes", api_import.FolderNotesView.as_view()),
    path("v1/import/outlines", api_import.OutlinesView.as_view()),
    path("v1/import/sessions", api_import.SessionsView.as_view()),
    path("v1/import/side-tasks", api_import.SideTasksView.as_view()),
    path("v1/takeout", api_import.TakeoutView.as_view()),
]
