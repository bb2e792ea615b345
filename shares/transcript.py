"""Disclosed messages as HTML.

Joined here and not in a template, which would cost more for each message than decrypting it does.
Every value passes through `escape` or `Prose`. `web/sessions/transcript.ts` draws the same classes.
"""

import re
from collections import defaultdict, deque
from dataclasses import dataclass, field
from html import escape
from typing import Any

import orjson
from django.utils.safestring import SafeString
from django.utils.translation import gettext

from hashee_sdk.file_bodies import WITHHELD, path_of
from hashee_sdk.messages import step_summary
from shares.prose import Prose

Message = dict[str, Any]

LONG_RUN = 12
"""A run of more steps than this shows its first few, and folds the rest."""
_FIRST_FEW = 6
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


@dataclass(slots=True)
class _Step:
    call: Message | None
    anchor: int | None = None
    results: list[Message] = field(default_factory=list)


@dataclass(slots=True)
class _Turn:
    """One USER message, or all that the agent said and did up to the next."""

    opening: Message
    parts: list[Message | list[_Step]] = field(default_factory=list)

    def add_step(self, step: _Step) -> None:
        if self.parts and isinstance(run := self.parts[-1], list):
            run.append(step)
        else:
            self.parts.append([step])


def render(messages: list[Message], *, person: str, agent: str) -> SafeString:
    prose, pieces, day = Prose(), [], ""
    for turn in _turns(messages):
        opening = turn.opening
        kind, name = ("user", person) if opening["role"] == "USER" else ("agent", agent)
        moment = opening["createdAt"]
        shown = moment[11:16] if moment[:10] == day else f"{moment[:10]} {moment[11:16]} UTC"
        day = moment[:10]
        pieces.append(
            f'<article class="turn {kind}"><header><h2 dir="auto">{escape(name)}</h2>'
            f'<a href="#m{opening["id"]}"><time datetime="{moment}">{shown}</time></a></header>'
        )
        pieces += [_run(part) if isinstance(part, list) else _said(part, prose) for part in turn.parts]
        pieces.append("</article>")
    return SafeString("".join(pieces))


def _turns(messages: list[Message]) -> list[_Turn]:
    turns: list[_Turn] = []
    waiting: defaultdict[str, deque[_Step]] = defaultdict(deque)
    for message in messages:
        role = message["role"]
        if role == "TOOL" and (calls := waiting[message["toolCallId"] or ""]):
            calls.popleft().results.append(message)
            continue
        if role == "USER" or not turns or turns[-1].opening["role"] == "USER":
            turns.append(_Turn(message))
        turn = turns[-1]
        if role == "TOOL":
            turn.add_step(_Step(None, results=[message]))
            continue
        speaks = message["content"].strip() or message["images"] or not message["toolCalls"]
        if speaks:
            turn.parts.append(message)
        for call in message["toolCalls"]:
            waiting.pop(call["id"], None)  # Some programs use an id again in each message.
        for index, call in enumerate(message["toolCalls"]):
            step = _Step(call, anchor=None if speaks or index else message["id"])
            turn.add_step(step)
            waiting[call["id"]].append(step)
    return turns


def _said(message: Message, prose: Prose) -> str:
    text = (
        f'<div class="prose" dir="auto">{prose.html(message["content"])}</div>' if message["content"] else ""
    )
    link = f'<a class="anchor" href="#m{message["id"]}">#{message["id"]}</a>' if text else ""
    return f'<div class="said" id="m{message["id"]}">{text}{_images(message)}{link}</div>'


def _images(message: Message) -> str:
    if not message["images"]:
        return ""
    alt = escape(gettext("Attached image"))
    images = "".join(f'<img src="{escape(image)}" alt="{alt}">' for image in message["images"])
    return f'<div class="images">{images}</div>'


def _run(steps: list[_Step]) -> str:
    rows = list(map(_step, steps))
    if len(rows) > LONG_RUN:
        more = escape(gettext("%(count)d more steps") % {"count": len(rows) - _FIRST_FEW})
        rows[_FIRST_FEW:] = [
            f'<details class="more"><summary>{more}</summary>',
            *rows[_FIRST_FEW:],
            "</details>",
        ]
    return f'<div class="steps">{"".join(rows)}</div>'


def _step(step: _Step) -> str:
    call, failed = step.call, any(result["isError"] for result in step.results)
    name = call["name"] if call else gettext("Result")
    gist = (step_summary(call) or path_of(call["arguments"])).removeprefix(f"{name} ") if call else ""
    gist = "" if gist == name else gist
    anchor = f' id="m{step.anchor}"' if step.anchor else ""
    verdict = f'<span class="badge error">{escape(gettext("Failed"))}</span>' if failed else ""
    return (
        f'<details class="step"{anchor}><summary><b>{escape(name)}</b><span>{escape(gist)}</span>{verdict}'
        f"</summary><div>{_arguments(call['arguments']) if call else ''}"
        f"{''.join(map(_result, step.results))}</div></details>"
    )


def _arguments(arguments: Any) -> str:
    if not isinstance(arguments, dict):
        return f'<pre tabindex="0">{_value(arguments)}</pre>'
    rows = "".join(f"<dt>{escape(name)}</dt><dd>{_value(value)}</dd>" for name, value in arguments.items())
    return f"<dl>{rows}</dl>" if rows else ""


def _value(value: Any) -> str:
    if value == WITHHELD:
        return f'<i class="aside">{escape(gettext("File contents are not shared."))}</i>'
    if not isinstance(value, str):
        value = orjson.dumps(value, option=orjson.OPT_INDENT_2).decode()
    return escape(_TERMINAL_CODES.sub("", value))


def _result(result: Message) -> str:
    text = result["content"].rstrip()
    body = _value(text) if text else f'<i class="aside">{escape(gettext("No output."))}</i>'
    output = f'<pre tabindex="0">{body}</pre>' if text or not result["images"] else ""
    return f'<div class="result" id="m{result["id"]}">{output}{_images(result)}</div>'


def render_changes(changes: list[Message]) -> SafeString:
    if not changes:
        return SafeString()
    kinds = {"CREATED": gettext("Created"), "MODIFIED": gettext("Modified"), "DELETED": gettext("Deleted")}
    rows = (
        f'<li class="{change["type"].lower()}"><span class="badge">{escape(kinds[change["type"]])}</span>'
        f"<code>{escape(change['path'])}</code>"
        f"<ins>+{change['linesAdded']}</ins><del>−{change['linesDeleted']}</del></li>"
        for change in changes
    )
    return SafeString("".join(rows))
