import re
import unicodedata
from datetime import datetime
from typing import NamedTuple

from django.utils import timezone

from accounts.locks import changing
from audit.services import record
from conversations import lending
from conversations.lending import Opened
from conversations.selectors import own_session
from core.actors import Actor
from exports.document import Document
from exports.wording import words_in

_NAME_BYTES = 150


class Export(NamedTuple):
    file_name: str
    markdown: bytes


def export_markdown(*, actor: Actor, opened: Opened, full: bool, language: str) -> Export:
    """The audit row has committed by the time that this returns."""
    session, title, now = opened.session, opened.title, timezone.now()
    document = Document(words_in(language), full=full)
    for message in lending.walk(opened):
        document.add(message)
    agent = title.agent_name(session.agent.name if session.agent else None)
    markdown = document.render(title=title.text, agent=agent, created_at=session.created_at, now=now)
    with changing(actor.id):
        own_session(actor, session.id)  # One deleted meanwhile would have given half a document.
        detail = "full" if full else "summary"
        record(
            actor, "READ", "session.export", session.id, user_id=actor.id, detail=detail, size=len(markdown)
        )
    return Export(file_name(title.text, now), markdown)


def file_name(title: str, now: datetime) -> str:
    """A name that every file system takes."""
    words = re.sub(r'[\s/\\:*?"<>|]+', " ", title[: 4 * _NAME_BYTES])
    visible = "".join(each for each in words if unicodedata.category(each) not in ("Cc", "Cf"))
    stem = visible.strip(" .").encode()[:_NAME_BYTES].decode(errors="ignore").rstrip(" .")
    return f"{stem or 'session'}-{now:%Y%m%d}.md"
