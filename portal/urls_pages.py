from django.contrib.auth.decorators import login_not_required
from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from django.views.i18n import set_language

from portal import views_agents, views_home

urlpatterns = [
    path("", views_home.home, name="home"),
    path("links/<uuid:session_id>/revoke", views_home.revoke_share, name="revoke_link"),
    path("notifications/", views_home.notifications, name="notifications"),
    path("agents/", views_agents.agent_list, name="agents"),
    path("agents/new/", views_agents.new_agent, name="new_agent"),
    path("agents/<uuid:agent_id>/", views_agents.agent_details, name="agent"),
    path("agents/<uuid:agent_id>/connect", views_agents.connect, name="connect_agent"),
    path("agents/<uuid:agent_id>/disconnect", views_agents.end_relation, name="end_relation"),
    path("agents/<uuid:agent_id>/token", views_agents.rotate_token, name="rotate_agent_token"),
    path("agents/<uuid:agent_id>/enable", views_agents.switch, {"active": True}, name="enable_agent"),
    path("agents/<uuid:agent_id>/disable", views_agents.switch, {"active": False}, name="disable_agent"),
    # Share pages send no Referer, which fails the CSRF check; and a forged choice of language harms nobody.
    path("language/", login_not_required(csrf_exempt(set_language)), name="set_language"),
]
