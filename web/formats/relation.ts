// A person's signed word on which keys are an agent's, and the box that lets that agent into a session.

import { PublicKeys } from "./keys";
import { type Bytes, labelled, Reader, seal } from "./primitives";

export interface Relation {
  ownerId: string;
  agentId: string;
  agentName: string;
  agentKeys: PublicKeys;
}

export function encodeRelation({ ownerId, agentId, agentName, agentKeys }: Relation): Bytes {
  return labelled("relation", ownerId, agentId, agentName, agentKeys.box, agentKeys.sign);
}

export function verifiedRelation(statement: Bytes, signature: Bytes, owner: PublicKeys): Relation {
  owner.verify(statement, signature, "relation");
  const reader = Reader.labelled("relation", statement);
  const relation = {
    ownerId: reader.text(),
    agentId: reader.text(),
    agentName: reader.text(),
    agentKeys: new PublicKeys(reader.bytes(), reader.bytes()),
  };
  reader.end();
  return relation;
}

export function boxContentKey(pairKey: Bytes, sessionId: string, contentKey: Bytes): Bytes {
  return seal(pairKey, contentKey, "session-box", sessionId);
}
