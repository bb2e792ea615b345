from django.urls import path

from portal import log_views

urlpatterns = [
    path("log/", log_views.access, name="log"),
    path("log/activity/", log_views.activity, name="log_activity"),
]
