from django.urls import include, path

from grants import api, api_requests

urlpatterns = [
    path("v1/agents/<uuid:agent_id>/grants/<uuid:grant_id>/data", api.DataView.as_view()),
    path("v1/agents/<uuid:agent_id>/grants/<uuid:grant_id>", api.HeldGrantView.as_view()),
    path("v1/agents/<uuid:agent_id>/grants", api.HeldGrantsView.as_view()),
    path("v1/grants", api.GrantsView.as_view()),
    path("v1/grants/<uuid:grant_id>", api.GrantView.as_view()),
    path("v1/wraps", api.WrapsView.as_view()),
    path("v1/grant-requests", api_requests.RequestsView.as_view()),
    path("v1/grant-requests/<uuid:request_id>", api_requests.RequestView.as_view()),
    path("v1/grant-requests/<uuid:request_id>/coverage", api_requests.CoverageView.as_view()),
    path("v1/grant-requests/<uuid:request_id>/approve", api_requests.ApproveView.as_view()),
    path("v1/grant-requests/<uuid:request_id>/reject", api_requests.RejectView.as_view()),
    path("", include("grants.urls_pages")),
]
