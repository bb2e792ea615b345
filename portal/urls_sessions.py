from django.urls import path

from portal import sessions_views

urlpatterns = [
    path("sessions/", sessions_views.session_list, name="sessions"),
    path("sessions/<uuid:session_id>/", sessions_views.conversation, name="session"),
]
