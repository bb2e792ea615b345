from django.contrib import admin
from django.urls import include, path

from hashee import metrics, views

urlpatterns = [
    path("", include("grants.urls")),
    path("", include("shares.urls")),
    path("", include("exports.urls")),
    path("", include("conversations.urls")),
    path("", include("vault.urls")),
    path("", include("accounts.urls")),
    path("", include("audit.urls")),
    path("", include("portal.urls")),
    path("", include("portal.urls_account")),
    path("admin/", admin.site.urls),
    path("healthz", views.health),
    path("metrics", metrics.view),
]

handler400 = "core.refusals.bad_request"
handler403 = "core.refusals.forbidden"
handler404 = "core.refusals.not_found"
handler500 = "core.refusals.server_error"
