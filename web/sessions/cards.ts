// The approval cards of one conversation.

import { api, fragment } from "../lib/api";
import { mountCard } from "../lib/card";
import type { Card } from "./transcript";

interface Request {
  id: string;
  status: string;
  after_message_id: number;
}

export class Cards {
  #requests: Request[] = [];
  readonly #drawn = new Map<string, Promise<HTMLElement>>();

  constructor(private readonly sessionId: string) {}

  async reload(): Promise<void> {
    const query = { conversation_id: this.sessionId, status: "all" };
    const latest = await api<Request[]>("GET", "/v1/grant-requests", { query });
    // Two answers may cross, and the list only grows.
    if (latest.length >= this.#requests.length) this.#requests = latest.toReversed();
  }

  /** Those among the messages from `firstId` on, and every one that still waits for an answer. */
  from(firstId: number): Promise<Card[]> {
    const wanted = this.#requests.filter(
      ({ status, after_message_id }) =>
        after_message_id >= firstId || ["pending", "wrapping"].includes(status),
    );
    return Promise.all(
      wanted.map(async ({ id, after_message_id }) => ({
        afterId: after_message_id,
        element: await this.#card(id),
      })),
    );
  }

  #card(id: string): Promise<HTMLElement> {
    const card =
      this.#drawn.get(id) ??
      fragment(`/requests/${id}/card`).then(
        (element) => {
          mountCard(element);
          return element;
        },
        (error) => {
          this.#drawn.delete(id);
          throw error;
        },
      );
    this.#drawn.set(id, card);
    return card;
  }
}
