// The secrets that people and agents keep, and every key derived from them.

import { forged, HasheeError } from "./errors";
import {
  type Bytes,
  b64,
  derive,
  digest,
  equal,
  hex,
  KEY_BYTES,
  labelled,
  random,
  sodium,
  unb64,
  unhex,
} from "./primitives";
import { foldTag } from "./tags";

export const VAULT_KEY_PREFIX = "hvk_";
export const AGENT_KEY_PREFIX = "hak_";
export const SESSION_KEY_PREFIX = "hck_";
export const TAG_BYTES = 16;

export const newVaultKey = (): string => VAULT_KEY_PREFIX + hex(random(KEY_BYTES));
export const newAgentKey = (): string => AGENT_KEY_PREFIX + hex(random(KEY_BYTES));

/** A random UUID. Unlike `crypto.randomUUID`, it needs no secure context. */
export const newId = (): string => uuid(random(16), 4);

export function parseKey(text: string, prefix: string, name: string): Bytes {
  const digits = new RegExp(`^${prefix}([0-9a-f]{64})$`).exec(text.trim().toLowerCase())?.[1];
  if (!digits) {
    throw new HasheeError("KEY_INVALID", `That is no ${name}: expected ${prefix} and 64 hexadecimal digits.`);
  }
  return unhex(digits);
}

export interface WireKeys {
  box: string;
  sign: string;
}

export class PublicKeys {
  constructor(
    readonly box: Bytes,
    readonly sign: Bytes,
  ) {}

  static fromWire(data: WireKeys): PublicKeys {
    return new PublicKeys(unb64(data.box), unb64(data.sign));
  }

  toWire(): WireKeys {
    return { box: b64(this.box), sign: b64(this.sign) };
  }

  equals(other: PublicKeys): boolean {
    return equal(this.box, other.box) && equal(this.sign, other.sign);
  }

  /** Bound to the holder's id, so that a connect link vouches for one agent only. */
  fingerprint(holderId: string): string {
    return hex(digest(labelled("fingerprint", holderId, this.box, this.sign)));
  }

  verify(statement: Bytes, signature: Bytes, what: string): void {
    const wellFormed = signature.length === sodium.crypto_sign_BYTES && this.sign.length === KEY_BYTES;
    if (!wellFormed || !sodium.crypto_sign_verify_detached(signature, statement, this.sign))
      throw forged(what);
  }
}

/** A box key pair and a signing key pair, both derived from one secret. */
export class Identity {
  readonly public: PublicKeys;
  readonly #boxSecret: Bytes;
  readonly #signSecret: Bytes;

  constructor(secret: Bytes) {
    const signing = sodium.crypto_sign_seed_keypair(derive(secret, "sign-key"));
    this.#signSecret = signing.privateKey;
    this.#boxSecret = derive(secret, "box-key");
    this.public = new PublicKeys(sodium.crypto_scalarmult_base(this.#boxSecret), signing.publicKey);
  }

  sign(statement: Bytes): Bytes {
    return sodium.crypto_sign_detached(statement, this.#signSecret);
  }

  /** The key that only this identity and `peer` can compute. Keys travel between them under it. */
  pairKey(peer: PublicKeys): Bytes {
    try {
      return derive(sodium.crypto_box_beforenm(peer.box, this.#boxSecret), "pair-key");
    } catch {
      throw forged("public key");
    }
  }

  openAnonymous(box: Bytes): Bytes {
    try {
      return sodium.crypto_box_seal_open(box, this.public.box, this.#boxSecret);
    } catch {
      throw forged("private part");
    }
  }
}

export class AgentKey extends Identity {
  constructor(text: string) {
    super(parseKey(text, AGENT_KEY_PREFIX, "agent key"));
  }
}

export class VaultKey extends Identity {
  readonly #secret: Bytes;

  constructor(text: string) {
    const secret = parseKey(text, VAULT_KEY_PREFIX, "vault key");
    super(secret);
    this.#secret = secret;
  }

  collectionKey(collection: string): Bytes {
    return derive(this.#secret, "collection-key", collection);
  }

  tagKey(collection: string): Bytes {
    return derive(this.#secret, "tag-key", collection);
  }

  /** `agentId` is empty for a session that no agent takes part in. */
  contentKey(sessionId: string, agentId: string): Bytes {
    return derive(this.#secret, "content-key", sessionId, agentId);
  }

  scopeKey(consentDigest: Bytes, scopeId: string): Bytes {
    return derive(this.#secret, "scope-key", consentDigest, scopeId);
  }

  /** Seals what a browser keeps for itself. No other client needs it. */
  localCopyKey(): Bytes {
    return derive(this.#secret, "local-copy-key");
  }

  /** A stable id: a version 8 UUID that tells the server nothing of `names`. */
  blindId(...names: (string | Bytes)[]): string {
    return uuid(derive(this.#secret, "blind-id", ...names), 8);
  }
}

export function blindTag(tagKey: Bytes, tag: string): Bytes {
  return derive(tagKey, "tag", foldTag(tag)).subarray(0, TAG_BYTES);
}

export function shareToken(contentKey: Bytes, salt: Bytes): Bytes {
  return derive(contentKey, "share-token", salt);
}

function uuid(source: Bytes, version: number): string {
  const raw = source.slice(0, 16).map((byte, at) => {
    if (at === 6) return (byte & 0x0f) | (version << 4);
    return at === 8 ? (byte & 0x3f) | 0x80 : byte;
  });
  return hex(raw).replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}
