"""Browsers, as far as Django's test client can be one."""

import re

from django.apps import apps
from django.contrib.sessions.models import Session
from django.test import Client

from audit.models import AuditLog
from tests.factories import PASSWORD
from tests.ops.probes import totp

NEW_PASSWORD = "a wholly different phrase"


def signing_in(username, password=PASSWORD, **request):
    browser = Client()
    browser.answer = browser.post("/accounts/login/", {"login": username, "password": password}, **request)
    return browser


def confirmed(username):
    browser = signing_in(username)
    assert browser.post("/accounts/confirm/", {"password": PASSWORD}).status_code == 302
    return browser


def name_in(browser):
    """Whom the server takes this browser for."""
    return (browser.get("/v1/me").json()["data"] or {}).get("username")


def new_password(password=NEW_PASSWORD):
    return {"password1": password, "password2": password}


def with_second_factor(username):
    """Turns it on. Gives back the browser, the secret and the recovery codes."""
    browser, page = signing_in(username), "/settings/security/two-step/"
    secret = re.search(r'id="totp-key">(\w+)', browser.get(page).text)[1]
    codes = re.search(r'id="recovery-codes">([^<]+)', browser.post(page, {"code": totp(secret)}).text)[1]
    return browser, secret, codes.split()


def logged(object_type):
    return list(
        AuditLog.objects.filter(object_type=object_type).order_by("id").values_list("action", flat=True)
    )


def whole_database():
    """Every row as text, with the logins decoded."""

    rows = [list(model._base_manager.values_list()) for model in apps.get_models()]
    return str([rows, [login.get_decoded() for login in Session.objects.all()]])
