from django.urls import path

from grants import views

urlpatterns = [
    path(
        "requests/<uuid:request_id>/", views.request_page, {"template": "grants/request.html"}, name="request"
    ),
    path("requests/<uuid:request_id>/card", views.request_page, {"template": "grants/card.html"}),
    path("requests/<uuid:request_id>/reject", views.reject, name="reject_request"),
    path("grants/<uuid:grant_id>/revoke", views.revoke, name="revoke_grant"),
    path("agents/<uuid:agent_id>/revoke", views.revoke_all, name="revoke_all"),
]
