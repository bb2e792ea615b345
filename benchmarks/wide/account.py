"""The account that everything is timed on."""

import base64
import random
import subprocess
from dataclasses import dataclass

from benchmarks import samples
from hashee_sdk import AgentClient, UserClient
from tests.servers import BIN, ROOT, Account, Server, connected_agent, granted

KNOWLEDGE = "knowledge:read"
_SEED_LOGS = """
from audit.sealing import seal_pending
from benchmarks.audit import seed
from core.actors import SYSTEM
from grants.models import Grant
from shares.services import set_public_links

set_public_links(actor=SYSTEM, enabled=True)
seed({rows}, Grant.objects.filter(id__in={grants}))
seal_pending()
"""


@dataclass
class Filled:
    server: Server
    account: Account
    agent: AgentClient
    grant_id: str
    """Gives `agent` all the notes and conversations."""
    chat_id: str
    """The long chat."""
    awkward: dict[str, str]
    """Session ids, by what is awkward about each."""

    @property
    def owner(self) -> UserClient:
        return self.account.client

    def ask(self, *scopes):
        scopes = scopes or ["profile:read"]
        return self.agent.request_access(user_id=self.owner.id, scopes=scopes, reason="To time.")

    def reject_waiting(self):
        """Only so many requests may wait."""
        for request in self.owner.requests():
            self.owner.reject(request.id)

    def new_grant(self):
        return self.owner.approve(self.ask().id).id

    def new_session(self):
        session_id = self.owner.create_session("Brief").id
        self.owner.append_messages(session_id, samples.chat(9))
        return session_id

    def new_link(self):
        session_id = self.new_session()
        self.owner.share(session_id)
        return session_id

    def new_agent(self):
        agent = connected_agent(self.owner)
        granted(self.owner, agent, "profile:read")
        return agent.id


def fill(server, scale):
    account = server.account("owner", "--admin")
    owner = account.client
    owner.add_notes(samples.notes(int(90_000 * scale), 600))
    owner.add_notes([{"title": "The needle", "tags": ["rare"]}])
    owner.add_contacts(
        {"name": f"Person {n}", "email": f"p{n}@example.org"} for n in range(int(10_000 * scale))
    )
    for n in range(int(5_000 * scale)):
        owner.append_messages(owner.create_session(samples.prose(n, 40)).id, samples.chat(2, n))
    chat_id = owner.create_session("A long chat").id
    owner.append_messages(chat_id, samples.chat(max(int(20_000 * scale), 10)))
    awkward = {name: owner.create_session(name).id for name in awkward_sessions()}
    for name, messages in awkward_sessions().items():
        owner.append_messages(awkward[name], messages)
    agents = [connected_agent(owner, f"Agent {n}") for n in range(max(int(200 * scale), 1))]
    grants = [granted(owner, agent, "conversations:read") for agent in agents]
    grant = granted(owner, agents[0], KNOWLEDGE, "conversations:read.all")
    seed = _SEED_LOGS.format(rows=int(1e6 * scale), grants=[each.id for each in grants[-20:]])
    server.stop()
    subprocess.run([BIN / "hashee-server", "shell", "-v0", "-c", seed], env=server.env, cwd=ROOT, check=True)
    server.start()
    return Filled(server, account, agents[0], grant.id, chat_id, awkward)


def awkward_sessions():
    call = [
        message
        for n in range(1000)
        for message in (
            {
                "role": "ASSISTANT",
                "toolCalls": [{"id": f"c{n}", "name": "shell", "arguments": {"command": f"make step{n}"}}],
            },
            {"role": "TOOL", "toolCallId": f"c{n}", "content": samples.prose(n, 300)},
        )
    ]
    ask, image = (
        {"role": "USER", "content": "Go."},
        base64.b64encode(b"\x89PNG\r\n\x1a\n" + random.Random(1).randbytes(500_000)),
    )
    log = "\n".join(samples.prose(n, 100) for n in range(20_000))
    return {
        "1,000 tool calls": [ask, *call],
        "a 2 MB result": [ask, call[0], call[1] | {"content": log}],
        "Chinese": [
            message | {"content": "缓存层在超时之后重试每个请求，**先测量**再修改索引。\n\n" * 40}
            for message in samples.chat(10)
        ],
        "4 images of 500 KB": [ask | {"images": [f"data:image/png;base64,{image.decode()}"]}] * 4,
    }
