// The messages that the page has: an unbroken run from some round to the end.

import { api } from "../lib/api";
import { type Message, revisionOf, type WireMessage } from "./message";
import { pathOf } from "./session";

interface Page {
  messages: WireMessage[];
  nextBeforeMessageId: number | null;
}

const MOST_ROUNDS = 50;
const EARLIER_ROUNDS = 10;

export class History {
  messages: Message[] = [];
  /** The cursor of the earlier rounds, if there are any. */
  earlier: number | null = null;
  #queue: Promise<unknown> = Promise.resolve();
  #waiting?: Promise<void>;
  #staleFrom = Number.POSITIVE_INFINITY;
  #announced = 0;

  constructor(
    private readonly sessionId: string,
    private readonly open: (wire: WireMessage) => Message,
  ) {}

  get lastId(): number {
    return this.messages.at(-1)?.id ?? 0;
  }

  /** The last rounds at first, and earlier ones on each later call. */
  loadMore(): Promise<void> {
    return this.#inTurn(async () => {
      if (this.messages.length && !this.earlier) return;
      const page = await this.#fetch(this.earlier, this.earlier ? EARLIER_ROUNDS : undefined);
      this.messages = [...page.messages.map(this.open), ...this.messages];
      this.earlier = page.nextBeforeMessageId;
    });
  }

  /** Fetch what was appended, up to this message at least. */
  appended(messageId: number): Promise<void> {
    this.#announced = Math.max(this.#announced, messageId);
    return this.#update();
  }

  /** Fetch again from this message on, since something there was edited or deleted. */
  changed(fromId = 0): Promise<void> {
    this.#staleFrom = Math.min(this.#staleFrom, fromId);
    return this.#update();
  }

  // Calls made while one is waiting its turn share it, so a burst of events costs two requests.
  #update(): Promise<void> {
    this.#waiting ??= this.#inTurn(async () => {
      const [staleFrom, next] = [this.#staleFrom, this.lastId + 1];
      this.#waiting = undefined;
      this.#staleFrom = Number.POSITIVE_INFINITY;
      try {
        if (staleFrom < next) await this.#replaceFrom(staleFrom);
        else if (this.#announced === next) await this.#append(next).catch(() => this.#replaceFrom(next));
        else if (this.#announced > next) await this.#replaceFrom(next);
      } catch (error) {
        this.#staleFrom = Math.min(this.#staleFrom, staleFrom);
        throw error;
      }
    });
    return this.#waiting;
  }

  // One message alone, since the round that it ends may hold thousands.
  async #append(id: number): Promise<void> {
    this.messages.push(this.open(await api<WireMessage>("GET", `${pathOf(this.sessionId)}/messages/${id}`)));
  }

  async #replaceFrom(id: number): Promise<void> {
    const floor = Math.max(id, this.earlier ?? 0);
    const known = new Map(this.messages.map((message) => [message.revision, message]));
    let fresh: WireMessage[] = [];
    let cursor: number | null = null;
    do {
      const asked = this.messages.filter((each) => each.role === "USER" && each.id >= floor).length;
      const page: Page = await this.#fetch(cursor, cursor ? MOST_ROUNDS : asked + 1);
      fresh = [...page.messages, ...fresh];
      cursor = page.nextBeforeMessageId;
    } while (cursor && cursor > floor);
    this.messages = [
      ...this.messages.filter((message) => message.id < floor),
      ...fresh
        .filter((wire) => wire.id >= floor)
        .map((wire) => known.get(revisionOf(wire)) ?? this.open(wire)),
    ];
  }

  #fetch(beforeMessageId: number | null, roundLimit?: number): Promise<Page> {
    return api<Page>("GET", `${pathOf(this.sessionId)}/messages`, { query: { beforeMessageId, roundLimit } });
  }

  #inTurn(job: () => Promise<void>): Promise<void> {
    const result = this.#queue.then(job);
    this.#queue = result.catch(() => undefined);
    return result;
  }
}
