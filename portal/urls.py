from django.urls import include, path

from portal import api, manual, streams

urlpatterns = [
    path("help/", manual.page, name="help"),
    path("help/<slug:name>/", manual.page, name="help"),
    path("v1/schema", manual.schema),
    path("v1/events", streams.EventsView.as_view()),
    path("v1/events/ack", streams.AcknowledgeView.as_view()),
    path("v1/sessions/<uuid:session_id>", api.SessionView.as_view()),
    path("v1/agents/<uuid:agent_id>/relation", api.RelationView.as_view()),
    path("", include("portal.urls_pages")),
    path("", include("portal.urls_log")),
    path("", include("portal.urls_sessions")),
]
