"""A person's signed word on which keys are an agent's, and the box that lets that agent into a session."""

from typing import NamedTuple, Self

from hashee_sdk.formats.keys import PublicKeys
from hashee_sdk.formats.primitives import forged, labelled, seal, unlabelled, unseal


class Relation(NamedTuple):
    """The server keeps it and each of the person's clients verifies it, so one pin serves them all."""

    owner_id: str
    agent_id: str
    agent_name: str
    agent_keys: PublicKeys

    def encode(self) -> bytes:
        keys = self.agent_keys
        return labelled("relation", self.owner_id, self.agent_id, self.agent_name, keys.box, keys.sign)

    @classmethod
    def verified(cls, statement: bytes, signature: bytes, owner: PublicKeys) -> Self:
        owner.verify(statement, signature, "relation")
        try:
            owner_id, agent_id, name, box, sign = unlabelled("relation", statement)
            return cls(owner_id.decode(), agent_id.decode(), name.decode(), PublicKeys(box, sign))
        except ValueError:
            raise forged("relation") from None


def box_content_key(pair_key: bytes, session_id: str, content_key: bytes) -> bytes:
    return seal(pair_key, content_key, "session-box", session_id)


def open_content_key(pair_key: bytes, session_id: str, box: bytes) -> bytes:
    return unseal(pair_key, box, "session-box", session_id)
