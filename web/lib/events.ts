// The person's event stream, from the moment at which the page was drawn.

import { api } from "./api";
import { pageData } from "./dom";

export interface HasheeEvent {
  id: number;
  type: string;
  sender_id: string;
  payload: Record<string, unknown>;
}

type Listener = (event: HasheeEvent) => unknown;

const FIRST_RETRY_MS = 1_000;
const LONGEST_RETRY_MS = 30_000;

const listeners: Listener[] = [];
/** Kept for listeners that are added late, so that none misses an event. */
const heard: HasheeEvent[] = [];
let source: EventSource | undefined;
let retryMs = FIRST_RETRY_MS;

/** Hear, in order, every event since the page was drawn. Needs `vault/gate.html`. */
export function onEvent(listener: Listener): void {
  listeners.push(listener);
  for (const event of heard) listener(event);
  connect();
}

function connect(): void {
  if (source || document.hidden || !listeners.length) return;
  const after = heard.at(-1)?.id ?? pageData<{ lastEvent: number }>("gate-facts").lastEvent;
  source = new EventSource(`/v1/events?after=${after}`);
  source.onopen = () => {
    retryMs = FIRST_RETRY_MS;
  };
  source.onmessage = ({ data }) => {
    const event: HasheeEvent = JSON.parse(data);
    heard.push(event);
    for (const listener of [...listeners]) listener(event);
  };
  source.onerror = () => {
    disconnect();
    retryMs = Math.min(retryMs * 2, LONGEST_RETRY_MS);
    setTimeout(reconnect, retryMs / 2);
  };
}

// EventSource does not say why it failed. A plain call does, and forgets the key if the login has lapsed.
async function reconnect(): Promise<void> {
  const failure = await api("GET", "/v1/me").then(
    () => undefined,
    (error) => error.code,
  );
  if (failure !== "UNAUTHENTICATED") connect();
}

function disconnect(): void {
  source?.close();
  source = undefined;
}

// Browsers allow six connections to a host, which hidden tabs would use up.
document.addEventListener("visibilitychange", () => (document.hidden ? disconnect() : connect()));
addEventListener("pagehide", disconnect);
addEventListener("pageshow", connect);
