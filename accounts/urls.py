from django.urls import path

from accounts import api

urlpatterns = [
    path("v1/me", api.MeView.as_view()),
    path("v1/me/keys", api.MyKeysView.as_view()),
    path("v1/agents", api.AgentsView.as_view()),
    path("v1/agents/<uuid:agent_id>", api.AgentView.as_view()),
    path("v1/agents/<uuid:agent_id>/token", api.AgentTokenView.as_view()),
    path("v1/agents/<uuid:agent_id>/users", api.AgentUsersView.as_view()),
]
