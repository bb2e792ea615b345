"""Which records of a Claude Code log make up the conversation as it now stands."""

from collections.abc import Callable

from hashee_sdk.formats.items import Json
from hashee_sdk.importers.loose import name, obj, objects


def chains(records: list[Json]) -> dict[str, list[Json]]:
    """The main chain under "", and each side chain under its agent's id or its first record's."""
    grouped: dict[str, list[Json]] = {}
    chain_of: dict[str, str] = {}
    for record in records:
        uuid = name(record.get("uuid"))
        if uuid in chain_of or not (uuid or "message" in record):
            continue  # A resumed session repeats records.
        chain = ""
        if record.get("isSidechain"):
            chain = name(record.get("agentId")) or chain_of.get(_parent(record)) or uuid or "side"
        if uuid:
            chain_of[uuid] = chain
        grouped.setdefault(chain, []).append(record)
    return grouped


def active(records: list[Json], is_prompt: Callable[[Json], bool]) -> list[Json]:
    """The branch that ends in the last message, with the false forks that hang from it, in file order.

    Parallel tool calls and progress records fork the log without anything having been taken back, so the
    rest of a kept reply, the results of its calls and what follows those belong to the branch too.
    """
    spine = _spine(records)
    replies = {_reply_id(records[at]) for at in spine} - {""}
    calls: set[str] = set()
    rejoined: set[str] = set()
    kept = []
    for at, record in enumerate(records):
        blocks = objects(obj(record.get("message")).get("content"))
        if at not in spine:
            answers = any(name(block.get("tool_use_id")) in calls for block in blocks)
            follows = _parent(record) in rejoined and not is_prompt(record)
            if answers or follows:
                rejoined.add(name(record.get("uuid")))
            elif _reply_id(record) not in replies:
                continue
        calls.update(name(block["id"]) for block in blocks if block.get("id"))
        kept.append(record)
    return kept


def _spine(records: list[Json]) -> set[int]:
    index = {name(record.get("uuid")): at for at, record in enumerate(records)}
    spoken = (at for at in reversed(range(len(records))) if _is_spoken(records[at]))
    at = earliest = next(spoken, -1)
    spine: set[int] = set()
    while at >= 0:
        spine.add(at)
        earliest = min(earliest, at)
        record = records[at]
        parent = _parent(record)
        if not parent and "parentUuid" in record and record.get("subtype") != "compact_boundary":
            break
        at = index.get(parent, -1) if parent else -1
        if at < 0 or at in spine:
            at = earliest - 1  # A damaged line or a loop must not cut off all that came before.
    return spine


def _is_spoken(record: Json) -> bool:
    return "message" in record or obj(record.get("attachment")).get("type") == "queued_command"


def _parent(record: Json) -> str:
    return name(record.get("parentUuid") or record.get("logicalParentUuid"))


def _reply_id(record: Json) -> str:
    return name(obj(record.get("message")).get("id")) if record.get("type") == "assistant" else ""
