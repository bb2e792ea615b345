from django.urls import path

from shares import api, views
from shares.headers import discreet

# `path` takes anything, so that a mangled token gets the same answer as an unknown one.
urlpatterns = [
    path("v1/share/public/<path:token>", discreet(api.PublicPayloadView.as_view())),
    path("v1/share/<path:token>", discreet(api.PayloadView.as_view())),
    path("v1/sessions/<uuid:session_id>/share", discreet(api.ShareView.as_view())),
    path("share/resume/<slug:ticket>", discreet(views.resume)),
    path("share/public/<path:token>", discreet(views.public_page)),
    path("share/<path:token>", discreet(views.page), name="share"),
]
