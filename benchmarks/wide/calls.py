"""Every call of the SDK. Each job is named after its method."""

from collections import deque
from itertools import count
from uuid import uuid4

from benchmarks import samples
from benchmarks.wide.account import KNOWLEDGE
from benchmarks.wide.jobs import Job

_RECORDS = {
    "note": {"title": "New"},
    "bookmark": {"title": "New", "url": "https://example.org/"},
    "contact": {"name": "New"},
}


def jobs(made):
    for job in (*_records(made), *_sessions(made), *_sharing(made), *_agents(made), *_grants(made)):
        yield job._replace(name=f"UserClient.{job.name}")
    for job in _as_agent(made):
        yield job._replace(name=f"AgentClient.{job.name}")


def _records(made):
    owner = made.owner
    for kind, record in _RECORDS.items():
        add, update, delete = (
            getattr(owner, n) for n in (f"add_{kind}s", f"update_{kind}", f"delete_{kind}s")
        )

        def add_one(add=add, record=record):
            return add([record])

        yield Job(f"add_{kind}s", add_one)
        yield Job(f"update_{kind}", lambda ids, update=update, new=record: update(ids[0], **new), add_one)
        yield Job(f"delete_{kind}s", delete, add_one)
        yield Job(f"{kind}s", getattr(owner, f"{kind}s"), bulk=True)
    yield Job("set_profile", lambda: owner.set_profile({"full_name": "Owner"}))
    yield Job("profile", owner.profile)
    yield Job("set_public_profile", lambda: owner.set_public_profile("Owner"))
    yield Job("catch_up", owner.catch_up)


def _sessions(made):
    owner, chat, talk = made.owner, made.chat_id, made.agent.conversation_with(made.owner.id)

    def send():
        return owner.send(talk, "Hello.")

    yield Job("sessions", owner.sessions, bulk=True)
    yield Job("sessions, the latest 100", lambda: owner.sessions(last=100))
    yield Job("session", lambda: owner.session(chat))
    yield Job("create_session", lambda: owner.create_session("Brief"))
    yield Job("rename_session", lambda: owner.rename_session(chat, "A long chat"))
    yield Job("archive_session", owner.archive_session, made.new_session)
    yield Job("delete_session", owner.delete_session, made.new_session)
    yield Job("send", send)
    yield Job("append_messages, 10 to the long chat", lambda: owner.append_messages(chat, samples.chat(10)))
    yield Job("edit_message", lambda sent: owner.edit_message(talk, sent, "Hello!"), send)
    yield Job("delete_message", lambda sent: owner.delete_message(talk, sent), send)
    yield Job("messages", owner.messages, made.new_session)
    yield Job("messages, of the long chat", lambda: owner.messages(chat), bulk=True)
    for name, session_id in made.awkward.items():
        yield Job(f"messages, of {name}", owner.messages, lambda each=session_id: each)
    yield Job("events, the first", lambda: next(owner.events()))


def _sharing(made):
    owner, chat = made.owner, made.chat_id
    yield Job("session_key", owner.session_key, made.new_session)
    yield Job("share", owner.share, made.new_session)
    yield Job("get_share", owner.get_share, made.new_link)
    yield Job("refresh_share", owner.refresh_share, made.new_link)
    yield Job("revoke_share", owner.revoke_share, made.new_link)
    yield Job("export_markdown", owner.export_markdown, made.new_session)
    yield Job("share, the long chat", lambda: owner.share(chat), bulk=True)
    yield Job(
        "refresh_share, of the long chat",
        lambda _: owner.refresh_share(chat),
        lambda: owner.append_messages(chat, samples.chat(2)),
        bulk=True,
    )
    yield Job("export_markdown, of the long chat", lambda: owner.export_markdown(chat), bulk=True)
    for name, session_id in made.awkward.items():
        yield Job(f"export_markdown, of {name}", owner.export_markdown, lambda each=session_id: each)


def _agents(made):
    owner = made.owner
    yield Job("agents", owner.agents)
    yield Job("create_agent", lambda: owner.create_agent("New"))
    yield Job("connect", owner.connect, lambda: owner.create_agent("New").connect_url)
    for name in ("rotate_agent_token", "disable_agent", "enable_agent", "disconnect"):
        yield Job(name, getattr(owner, name), made.new_agent)


def _grants(made):
    owner = made.owner
    yield Job("request", owner.request, lambda: made.ask().id)
    yield Job("requests", owner.requests)
    yield Job("reject", owner.reject, lambda: made.ask().id)
    yield Job("approve", owner.approve, lambda: made.ask().id)
    yield Job("grants", owner.grants)
    yield Job("grant", lambda: owner.grant(made.grant_id))
    yield Job("revoke", owner.revoke, made.new_grant)
    yield Job("access_log, the latest 100", lambda: owner.access_log(last=100))
    yield Job("access_log, of one grant", lambda: owner.access_log(grant_id=made.grant_id))
    yield Job("access_log", owner.access_log, bulk=True)


def _as_agent(made):
    agent, owner, numbers = made.agent, made.owner, count()
    talk, held = agent.conversation_with(owner.id), {"user_id": owner.id, "grant_id": made.grant_id}
    asked = {"scopes": [{"id": "profile:read"}], "reason": "To time."}

    def read(scope=KNOWLEDGE, **filters):
        return lambda: agent.read_user_data(**held, scope=scope, filters=filters)

    def send_artifact(_):
        artifact = {"artifact_id": str(uuid4()), "subtype": "approval", "payload": {"request": asked}}
        agent.send_artifact(talk, artifact)

    def await_message(text):
        next(event for event in agent.events() if event.payload.get("content") == text)

    def tell():
        owner.send(talk, text := f"Number {next(numbers)}.")
        return text

    yield Job("read_user_data", read())
    yield Job("read_user_data, messages", read("conversations:read.all"))
    yield Job("read_user_data, by a common tag", read(tags=["tag3"]))
    yield Job("read_user_data, by a rare tag", read(tags=["rare"]))
    yield Job("read_user_data, by a common and a rare tag", read(tags=["tag3", "rare"]))
    yield Job("read_user_data, by a time that all have", read(since="2001-01-01T00:00:00Z"))
    yield Job("read_user_data, by a time that none has", read(until="2001-01-01T00:00:00Z"))
    yield Job("iter_user_data", lambda: deque(agent.iter_user_data(**held, scope=KNOWLEDGE), 0), bulk=True)
    yield Job("grants", agent.grants)
    yield Job("grant", lambda: agent.grant(made.grant_id))
    yield Job("release", agent.release, made.new_grant)
    yield Job("request_access", lambda _: made.ask(), made.reject_waiting)
    yield Job("send_artifact", send_artifact, made.reject_waiting)
    yield Job("request", agent.request, lambda: made.ask().id)
    yield Job("users", agent.users)
    yield Job("trust", lambda: agent.trust(owner.id))
    yield Job("conversation_with", lambda: agent.conversation_with(owner.id))
    yield Job("send", lambda: agent.send(talk, "Hello."))
    yield Job("append_messages", lambda: agent.append_messages(talk, samples.chat(20)[1::2]))
    yield Job("events, to a waiting message", await_message, tell)


def last_jobs(made):
    """They leave the account unfit for the others."""
    owner, approved = made.owner, []
    yield Job(
        "UserClient.approve, all the notes",
        lambda asked: approved.append(owner.approve(asked.id)),
        lambda: made.ask(KNOWLEDGE),
        bulk=True,
    )
    yield Job("UserClient.revoke, all the notes", lambda: owner.revoke(approved[0].id), bulk=True)
    yield Job(
        "UserClient.delete_session, the long chat", lambda: owner.delete_session(made.chat_id), bulk=True
    )
