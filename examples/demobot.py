"""DemoBot: an agent that needs no model. Tell it "summarise my week".

eval "$(hashee agent create DemoBot)" && python examples/demobot.py
"""

from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from hashee_sdk import AgentClient, Event, HasheeError

SCOPE = "knowledge:read"

bot = AgentClient()  # From HASHEE_URL, HASHEE_AGENT_TOKEN and HASHEE_AGENT_KEY.


@bot.add_event_handler
def handle(event: Event) -> None:
    user, payload = event.sender_id, event.payload
    if event.type == "relation.established":
        bot.send(payload["conversation_id"], 'Hello. Try "summarise my week".')
    elif event.type == "message.new":
        answer(user, payload["conversation_id"], payload["content"])
    elif event.type == "artifact_response" and payload["action"] == "approve":
        bot.send(payload["conversation_id"], summary(user, payload["payload"]["grant_id"]))
    elif event.type == "artifact_response":
        bot.send(payload["conversation_id"], "All right: I have not read your notes.")
    elif event.type == "grant.revoked":
        # A real agent deletes here whatever it derived from the data. This one shows that the door is shut.
        try:
            summary(user, payload["grant_id"])
        except HasheeError as error:
            print(f"grant.revoked: {payload['grant_id']}; the next read failed with {error.code}", flush=True)


def answer(user: str, conversation: str, text: str) -> None:
    if not any(word in text.lower() for word in ("summar", "week", "总结")):
        bot.send(conversation, 'I know one trick: say "summarise my week".')
        return
    for grant in bot.grants(user_id=user):
        if any(scope.id == SCOPE and scope.status == "active" for scope in grant.scopes):
            bot.send(conversation, summary(user, grant.id))
            return
    bot.request_access(
        user_id=user,
        conversation_id=conversation,
        scopes=[{"id": SCOPE, "duration_days": 30}],
        reason="To read your notes, and summarise the ones from this week.",
    )


def summary(user: str, grant_id: str) -> str:
    pages = bot.iter_user_data(user_id=user, grant_id=grant_id, scope=SCOPE)
    notes = sorted(pages, key=lambda note: note["updated_at"], reverse=True)
    if not notes:
        return "I found no notes. Add a few, and ask me again."
    week_ago = datetime.now(UTC) - timedelta(days=7)
    recent = [note for note in notes if datetime.fromisoformat(note["updated_at"]) > week_ago]
    lines = [f"You changed {len(recent)} of your {len(notes)} notes this week. The latest:", ""]
    for note in (recent or notes)[:10]:
        gist = next((line for line in note["body"].splitlines() if line.strip() and line[0] != "#"), "")
        lines.append(f"- **{note['title'] or 'Untitled'}**: {gist.lstrip('-* ')[:120]}")
    if tags := Counter(tag for note in recent for tag in note["tags"]).most_common(3):
        lines += ["", "Mostly about " + ", ".join(f"{tag} ({count})" for tag, count in tags) + "."]
    if pages.pending:
        lines += ["", f"{pages.pending} more will reach me when you next unlock your vault."]
    return "\n".join(lines)


if __name__ == "__main__":
    print(f"DemoBot is listening. Connect it at {bot.connect_url}", flush=True)
    with suppress(KeyboardInterrupt):
        bot.run()
