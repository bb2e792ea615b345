from django.urls import include, path

from conversations import api

urlpatterns = [
    path("v1/sessions", api.SessionsView.as_view()),
    path("v1/sessions/<uuid:session_id>/messages", api.MessagesView.as_view()),
    path("v1/sessions/<uuid:session_id>/messages/<int:message_id>", api.MessageView.as_view()),
    path("v1/events/<int:number>/message", api.AnnouncedMessageView.as_view()),
    path("v1/agents/<uuid:agent_id>/users/<uuid:user_id>/session", api.LatestSessionView.as_view()),
    path("", include("conversations.urls_import")),
]
