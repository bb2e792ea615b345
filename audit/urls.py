from django.urls import path

from audit import api

urlpatterns = [
    path("v1/grants/<uuid:grant_id>/log", api.GrantLogView.as_view()),
    path("v1/log", api.AccessLogView.as_view()),
    path("v1/log/checkpoint", api.CheckpointView.as_view()),
    path("v1/log/consistency", api.ConsistencyView.as_view()),
    path("v1/log/proofs", api.ProofsView.as_view()),
    path("v1/audit-log", api.AuditLogView.as_view()),
]
