import multiprocessing
import os
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from core.links import absolute_url
from hashee import server
from hashee.demo import bot
from hashee.demo.seed import Demo, seed


class Command(BaseCommand):
    help = "Serve sample people and data, with a live DemoBot, from a temporary folder."
    requires_system_checks: list[str] = []

    def handle(self, *args: Any, **options: Any) -> None:
        if not (folder := os.environ.get("HASHEE_DEMO_DIR")) or not settings.HASHEE_DATA_DIR.samefile(folder):
            raise CommandError("Run this as `hashee-server demo`, which gives it a data folder of its own.")
        os.environ["HASHEE_CONFIG_DIR"] = f"{folder}/client"
        server.prepare()
        demo = seed()
        self.stdout.write(_guide(demo))
        self.stdout.flush()
        agent = {
            "HASHEE_URL": absolute_url(""),
            "HASHEE_AGENT_TOKEN": demo.bot.token,
            "HASHEE_AGENT_KEY": demo.bot.key,
        }
        server.run(
            multiprocessing.get_context("spawn").Process(target=bot.run, args=[agent], daemon=True).start
        )


def _guide(demo: Demo) -> str:
    url, (alice, bob, _) = absolute_url(""), demo.people
    logins = "\n".join(f"  {each.username:<8} {each.password:<13} {each.vault_key}" for each in demo.people)
    query = f"user_id={alice.client.id}&scope=knowledge:read&limit=2"
    read = f"/v1/agents/{demo.bot.id}/grants/{demo.grant_id}/data?{query}"

    def curl(token: str, path: str, *options: str) -> str:
        return " ".join(["  curl -s", f"-H 'Authorization: Bearer {token}'", *options, f"'{url}{path}'"])

    return f"""
The Hashee demo is at {url}/
Its data is in {settings.HASHEE_DATA_DIR}, and is deleted when it stops.

  USER     PASSWORD      VAULT KEY
{logins}

As alice: see who can read what on the home page, and answer the waiting request at {demo.request_url}
As bob: tell DemoBot "summarise my week", and read what alice shared at {demo.share_url}
As auditor: review the logs at {url}/admin/

Alice's grants, and the log of one:
{curl(alice.token, "/v1/grants")}
{curl(alice.token, f"/v1/grants/{demo.grant_id}/log")}
DemoBot's logged read, which is ciphertext:
{curl(demo.bot.token, read)}
The shared session, as bob:
{curl(bob.token, f"/v1/share/{demo.share_token}")}
The same session as Markdown:
{curl(alice.token, f"/v1/sessions/{demo.session_id}/export/markdown", f"-H 'Hashee-Session-Key: {demo.session_key}'")}
Revoke DemoBot's grant, then try its read again:
{curl(alice.token, f"/v1/grants/{demo.grant_id}", "-X DELETE")}

For the CLI:
  export HASHEE_URL={url} HASHEE_TOKEN={alice.token} HASHEE_VAULT_KEY={alice.vault_key}
"""
