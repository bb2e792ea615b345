"""What the tests of links, exports and rounds have in common."""

from uuid import uuid4

from django.test import Client

from audit.models import AuditLog
from core.actors import SYSTEM
from hashee_sdk.formats.items import Parts
from shares.services import set_public_links

AWS_KEY = "AKIA" + "IOSFODNN7EXAMPLE"
PIXEL = (
    "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAAB"
    "JRU5ErkJggg=="
)


def user(content, **more):
    return {"role": "USER", "content": content, **more}


def assistant(content="", **more):
    return {"role": "ASSISTANT", "content": content, **more}


def tool(call_id, content, **more):
    return {"role": "TOOL", "toolCallId": call_id, "content": content, **more}


def call(call_id, name="shell", arguments=None, **more):
    return {"id": call_id, "name": name, "arguments": arguments or {}, **more}


def change(path, kind, added=0, deleted=0):
    return {"path": path, "type": kind, "linesAdded": added, "linesDeleted": deleted}


def chat(count):
    return [each for n in range(1, count + 1) for each in (user(f"question {n}"), assistant(f"answer {n}"))]


def session_with(owner, messages, title="Fix the build", **options):
    session_id = owner.create_session(title, **options).id
    if messages:
        owner.append_messages(session_id, messages)
    return session_id


def append_as_is(owner, session_id, role, shared):
    """As a client would that neither checks, splits nor masks."""
    sealed = owner.channel(session_id, "").seal(str(uuid4()), Parts(role, None, shared, {}))
    owner.api.call("POST", f"/v1/sessions/{session_id}/messages", {"messages": [sealed]})


def http(person=None, **headers):
    return Client(headers=headers | ({"Authorization": f"Bearer {person.token}"} if person else {}))


def signed_in(person):
    browser = Client()
    browser.force_login(person.user)
    return browser


def payload(reader, token, **query):
    return reader.api.call("GET", f"/v1/share/{token}", query=query)


def contents(page):
    return [message["content"] for message in page["messages"]]


def allow_public_links(enabled=True):
    set_public_links(actor=SYSTEM, enabled=enabled)


def audit_rows(object_type="session.share"):
    return list(AuditLog.objects.filter(object_type=object_type).order_by("occurred_at", "id"))
