from django.urls import path

from exports import api

urlpatterns = [path("v1/sessions/<uuid:session_id>/export/markdown", api.MarkdownView.as_view())]
