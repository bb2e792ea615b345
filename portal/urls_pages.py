from django.contrib.auth.decorators import login_not_required
from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from django.views.i18n import set_language

urlpatterns = [
    # Share pages send no Referer, which fails the CSRF check; and a forged choice of language harms nobody.
    path("language/", login_not_required(csrf_exempt(set_language)), name="set_language"),
]
