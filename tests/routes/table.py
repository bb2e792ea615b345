"""Who, of those that are not Alice in full or her agent, may use each route that names Alice's things.

S a stranger, U another person, A another agent, D an auditor, O Alice's ordinary token. A route that names
nothing acts on the caller's own account, and the walk checks that it neither shows nor changes Alice's.
"""

PEOPLE, SIGNED_IN, ANYONE = "UDO", "UADO", "SUADO"

_AGENT, _SESSION = "v1/agents/<uuid:agent_id>", "v1/sessions/<uuid:session_id>"
_REQUEST, _ITEMS = "v1/grant-requests/<uuid:request_id>", "v1/items/<collection:collection>"

API = {
    f"{_AGENT}/grants/<uuid:grant_id>/data": {"GET": ""},
    f"{_AGENT}/grants/<uuid:grant_id>": {"GET": "", "DELETE": ""},
    f"{_AGENT}/grants": {"GET": ""},
    "v1/grants": {"GET": PEOPLE},
    "v1/grants/<uuid:grant_id>": {"GET": "O", "DELETE": "O"},
    "v1/grants/<uuid:grant_id>/log": {"GET": "O"},
    "v1/wraps": {"POST": PEOPLE},
    "v1/grant-requests": {"GET": SIGNED_IN, "POST": ""},
    _REQUEST: {"GET": "O"},
    f"{_REQUEST}/coverage": {"GET": "O"},
    f"{_REQUEST}/approve": {"POST": ""},
    f"{_REQUEST}/reject": {"POST": "O"},
    "v1/share/public/<path:token>": {"GET": ANYONE},
    "v1/share/<path:token>": {"GET": PEOPLE},
    f"{_SESSION}/share": dict.fromkeys(("GET", "POST", "PUT", "DELETE"), "O"),
    f"{_SESSION}/export/markdown": {"GET": "O"},
    "v1/sessions": {"GET": PEOPLE, "POST": "O"},
    _SESSION: {"GET": "O", "PATCH": "O", "DELETE": ""},
    f"{_SESSION}/messages": {"GET": "", "POST": "O"},
    f"{_SESSION}/messages/<int:message_id>": {"GET": "", "PUT": "", "DELETE": ""},
    "v1/import/digests": {"POST": PEOPLE},
    "v1/import/folder-notes": {"POST": PEOPLE},
    "v1/import/outlines": {"POST": PEOPLE},
    "v1/import/sessions": {"POST": "O"},
    "v1/import/side-tasks": {"POST": PEOPLE},
    "v1/takeout": {"POST": "UD"},
    _ITEMS: {"GET": "UD", "POST": "O"},
    f"{_ITEMS}/delete": {"POST": "UD"},
    f"{_ITEMS}/packed": {"GET": "UD"},
    f"{_ITEMS}/segments": {"GET": "UD"},
    f"{_ITEMS}/<uuid:item_id>": {"GET": ""},
    "v1/me": {"GET": SIGNED_IN, "PUT": PEOPLE},
    "v1/me/keys": {"PUT": "O"},
    "v1/agents": {"GET": PEOPLE, "POST": PEOPLE},
    _AGENT: {"GET": PEOPLE, "PATCH": "O"},
    f"{_AGENT}/token": {"POST": ""},
    f"{_AGENT}/users": {"GET": ""},
    f"{_AGENT}/users/<uuid:user_id>/session": {"GET": ""},
    f"{_AGENT}/relation": {"PUT": "O", "DELETE": PEOPLE},
    "v1/log": {"GET": PEOPLE},
    "v1/log/checkpoint": {"GET": PEOPLE},
    "v1/log/consistency": {"GET": PEOPLE},
    "v1/log/proofs": {"POST": PEOPLE},
    "v1/audit-log": {"GET": PEOPLE},
    "v1/events": {"GET": SIGNED_IN},
    "v1/events/ack": {"POST": "A"},
    "v1/events/<int:number>/message": {"GET": ""},
}

# A token opens no page but a share page, so elsewhere A and O count as strangers.
BROWSERS = "UD"
PAGES = {
    **{f"GET {route}": ANYONE for route in ("healthz", "help/", "help/<slug:name>/", "v1/schema")},
    "POST language/": ANYONE,
    "GET share/<path:token>": PEOPLE,
    "GET share/public/<path:token>": "S" + PEOPLE,
    **{
        f"GET {route}": BROWSERS
        for route in (
            *(
                "",
                "notes/",
                "bookmarks/",
                "contacts/",
                "notifications/",
                "sessions/",
                "log/",
                "log/activity/",
            ),
            *("agents/", "agents/new/", "agents/<uuid:agent_id>/connect"),
        )
    },
    "GET sessions/<uuid:session_id>/": "",
    "GET agents/<uuid:agent_id>/": "",
    "GET requests/<uuid:request_id>/": "",
    "GET requests/<uuid:request_id>/card": "",
    "POST requests/<uuid:request_id>/reject": "",
    "POST grants/<uuid:grant_id>/revoke": "",
    "POST links/<uuid:session_id>/revoke": "",
    "POST agents/<uuid:agent_id>/revoke": BROWSERS,
    "POST agents/<uuid:agent_id>/disconnect": BROWSERS,
    "POST agents/<uuid:agent_id>/token": "",
    "POST agents/<uuid:agent_id>/enable": "",
    "POST agents/<uuid:agent_id>/disable": "",
}

NEED_A_LOGIN = {
    *("share/resume/<slug:ticket>", "accounts/confirm/", "settings/", "settings/profile/"),
    *(f"settings/security/{page}" for page in ("", "password/", "sign-out/", "email/", "email/<str:token>")),
    *(f"settings/security/two-step/{page}" for page in ("", "codes/", "off/")),
    *(f"settings/tokens/{page}" for page in ("", "new/", "<uuid:token_id>/revoke")),
    *(f"settings/data/{page}" for page in ("", "reset-vault/", "delete-account/")),
}
"""The visitor's own account. These must keep strangers out, and leave Alice's things as they are."""

BEFORE_SIGNING_IN = {
    *(f"accounts/{page}" for page in ("login/", "login/code/", "logout/", "inactive/", "forgot/")),
    *("invite/<str:token>", "reset/<str:token>", "admin/login/", "metrics"),
}
"""Open to anyone, each behind a secret of its own if it does anything."""

ADMIN = {
    "admin/grants/grant/": True,
    "admin/grants/grantrequest/": True,
    "admin/audit/grantaccesslog/": True,
    "admin/audit/auditlog/": True,
    "admin/accounts/agent/": True,
    "admin/accounts/user/": False,
    "admin/accounts/invitation/": False,
    "admin/shares/setting/": False,
}
"""The admin's sections, and whether an auditor may open each."""

ADMIN_FRAME = (
    "verify/",
    "logout/",
    "password_change/",
    "autocomplete/",
    "jsi18n/",
    "r/",
    "^(?P<app_label>",
    "(?P<url>",
)
