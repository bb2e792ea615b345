// Framing, derivation and encryption. Each use names its purpose, so no value can stand in for another.

import sodium from "libsodium-wrappers";
import { forged } from "./errors";

await sodium.ready;

export { sodium };

export type Bytes = Uint8Array;
/** Text is framed as UTF-8, and a whole number as its decimal digits. */
export type Part = Bytes | string | number;

export const KEY_BYTES = 32;
export const EMPTY: Bytes = new Uint8Array();
const VERSION = 1;
const NONCE_END = 25;
export const SEAL_OVERHEAD = NONCE_END + 16;

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

export const utf8 = (text: string): Bytes => encoder.encode(text);
export const unutf8 = (data: Bytes): string => decoder.decode(data);
export const hex = (data: Bytes): string => sodium.to_hex(data);
export const unhex = (text: string): Bytes => sodium.from_hex(text);
export const b64 = (data: Bytes): string => sodium.to_base64(data, sodium.base64_variants.ORIGINAL);

/** Through `atob`, since libsodium's constant-time decoder is slow and ciphertext is no secret. */
export function unb64(text: string): Bytes {
  const binary = atob(text);
  const data = new Uint8Array(binary.length);
  for (let at = 0; at < data.length; at++) data[at] = binary.charCodeAt(at);
  return data;
}

/** Not libsodium's `randombytes_buf`, which asks the browser once for each byte. */
export const random = (length: number): Bytes => crypto.getRandomValues(new Uint8Array(length));

/** For public values only: it stops at the first difference. */
export function equal(left: Bytes, right: Bytes): boolean {
  return left.length === right.length && left.every((byte, at) => byte === right[at]);
}

export function concat(pieces: readonly Bytes[]): Bytes {
  const joined = new Uint8Array(pieces.reduce((length, piece) => length + piece.length, 0));
  let at = 0;
  for (const piece of pieces) {
    joined.set(piece, at);
    at += piece.length;
  }
  return joined;
}

/** Join `parts` so that they can be split in one way only: each follows its 32-bit length. */
export function frame(...parts: Part[]): Bytes {
  const pieces = parts.map((part) => (typeof part === "object" ? part : utf8(String(part))));
  const framed = new Uint8Array(pieces.reduce((length, piece) => length + 4 + piece.length, 0));
  let at = 0;
  for (const piece of pieces) {
    for (let shift = 24; shift >= 0; shift -= 8) framed[at++] = piece.length >>> shift;
    framed.set(piece, at);
    at += piece.length;
  }
  return framed;
}

/** Reads the parts of a `frame` in order. Whatever is malformed, missing or left over is a forged `what`. */
export class Reader {
  #at = 0;

  constructor(
    private readonly data: Bytes,
    private readonly what: string,
  ) {}

  /** Undo `labelled`, refusing another purpose or format version. */
  static labelled(purpose: string, data: Bytes, what = purpose): Reader {
    const reader = new Reader(data, what);
    if (!equal(reader.bytes(), labelOf(purpose))) throw forged(what);
    return reader;
  }

  get isAtEnd(): boolean {
    return this.#at === this.data.length;
  }

  bytes(): Bytes {
    const start = this.#at + 4;
    if (start > this.data.length) throw forged(this.what);
    let length = 0;
    while (this.#at < start) length = length * 256 + (this.data[this.#at++] ?? 0);
    this.#at += length;
    if (this.#at > this.data.length) throw forged(this.what);
    return this.data.subarray(start, this.#at);
  }

  text(): string {
    const data = this.bytes();
    try {
      return unutf8(data);
    } catch {
      throw forged(this.what);
    }
  }

  /** Plain digits, few enough to be exact. */
  number(): number {
    const digits = this.text();
    if (!/^(0|[1-9][0-9]{0,14})$/.test(digits)) throw forged(this.what);
    return Number(digits);
  }

  rest(): Bytes[] {
    const parts = [];
    while (!this.isAtEnd) parts.push(this.bytes());
    return parts;
  }

  end(): void {
    if (!this.isAtEnd) throw forged(this.what);
  }
}

const labels = new Map<string, Bytes>();

function labelOf(purpose: string): Bytes {
  const label = labels.get(purpose) ?? utf8(`hashee/v1/${purpose}`);
  labels.set(purpose, label);
  return label;
}

export function labelled(purpose: string, ...parts: Part[]): Bytes {
  return frame(labelOf(purpose), ...parts);
}

export function digest(data: Bytes): Bytes {
  return sodium.crypto_generichash(KEY_BYTES, data, null);
}

export function derive(key: Bytes, purpose: string, ...parts: Part[]): Bytes {
  return sodium.crypto_generichash(KEY_BYTES, labelled(purpose, ...parts), key);
}

/** Encrypt, as version byte, nonce, ciphertext and tag. `purpose` and `context` are authenticated. */
export function seal(key: Bytes, plaintext: Bytes, purpose: string, ...context: Part[]): Bytes {
  const nonce = random(NONCE_END - 1);
  const associated = labelled(purpose, ...context);
  const ciphertext = sodium.crypto_aead_xchacha20poly1305_ietf_encrypt(
    plaintext,
    associated,
    null,
    nonce,
    key,
  );
  return concat([Uint8Array.of(VERSION), nonce, ciphertext]);
}

export function unseal(key: Bytes, sealed: Bytes, purpose: string, ...context: Part[]): Bytes {
  if (sealed[0] !== VERSION || sealed.length < SEAL_OVERHEAD) throw forged(purpose);
  try {
    return sodium.crypto_aead_xchacha20poly1305_ietf_decrypt(
      null,
      sealed.subarray(NONCE_END),
      labelled(purpose, ...context),
      sealed.subarray(1, NONCE_END),
      key,
    );
  } catch {
    throw forged(purpose);
  }
}
