// Calls to the JSON API, as the signed-in person.

import { HasheeError } from "../formats/errors";
import { find, findAll } from "./dom";
import { storedKey } from "./storage";

type Value = string | number | boolean | null | undefined;

export interface Call {
  body?: unknown;
  query?: Record<string, Value | Value[]>;
  headers?: Record<string, string>;
}

/** The answer's `data`. A refusal, or a server out of reach, is a HasheeError. */
export async function api<T = unknown>(method: string, path: string, call: Call = {}): Promise<T> {
  return (await envelope(await send(method, path, call))).data as T;
}

/** The same for an answer in bytes. */
export async function bytes(path: string, call: Call): Promise<Uint8Array> {
  return new Uint8Array(await (await send("GET", path, call)).arrayBuffer().catch(unreachable));
}

/** The same for another answer that is no JSON, such as an export. */
export async function send(
  method: string,
  path: string,
  { body, query, headers }: Call = {},
): Promise<Response> {
  const url = new URL(path, location.origin);
  for (const [name, values] of Object.entries(query ?? {})) {
    for (const value of [values].flat()) if (value != null) url.searchParams.append(name, String(value));
  }
  const response = await fetch(url, {
    method,
    body: body === undefined ? null : JSON.stringify(body),
    headers: {
      ...(method !== "GET" && { "Content-Type": "application/json", "X-CSRFToken": csrfToken() }),
      ...headers,
    },
  }).catch(unreachable);
  if (response.ok) return response;
  const { code, message } = await envelope(response);
  if (code === "UNAUTHENTICATED") storedKey.forget();
  throw new HasheeError(code, message);
}

/** Server-rendered HTML, as an element of this page. */
export async function fragment(path: string): Promise<HTMLElement> {
  const response = await fetch(path, { redirect: "manual" }).catch(unreachable);
  if (response.type === "opaqueredirect") throw new HasheeError("UNAUTHENTICATED");
  if (!response.ok) throw new HasheeError(response.status === 404 ? "NOT_FOUND" : "UNAVAILABLE");
  const template = document.createElement("template");
  template.innerHTML = await response.text().catch(unreachable);
  return document.importNode(find("*", template.content), true);
}

/** Use up the answers that the page has preloaded, so that a call made much later gets a fresh one. */
export function discardPreloads(): void {
  for (const link of findAll<HTMLLinkElement>("link[rel=preload][as=fetch]")) {
    fetch(link.href).catch(() => undefined);
    link.remove();
  }
}

function csrfToken(): string {
  return find<HTMLInputElement>("[name=csrfmiddlewaretoken]").value;
}

// What is no envelope was cut short, or is a proxy's error page.
function envelope(response: Response): Promise<{ code: string; message: string; data: unknown }> {
  return response.json().catch(unreachable);
}

function unreachable(): never {
  throw new HasheeError("UNAVAILABLE");
}
