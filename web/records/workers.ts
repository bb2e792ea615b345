// Spreads the making of indexes over the cores. What no worker can do is done in the page.

import { indexOf } from "./indexer";

/** From `build.mjs`. */
declare const WORKER_PATH: string;

type Job = Parameters<typeof indexOf>;
type Made = ReturnType<typeof indexOf>;

const MOST = 4;

class Helper {
  readonly #worker = new Worker(new URL(WORKER_PATH, import.meta.url), { type: "module" });
  readonly waiting: ((made?: Made) => void)[] = [];
  isReady = false;

  constructor() {
    this.#worker.onerror = () => this.stop();
    this.#worker.onmessage = ({ data }) => {
      this.isReady = true;
      this.waiting.shift()?.(data);
    };
  }

  ask(job: Job): Promise<Made | undefined> {
    this.#worker.postMessage(job);
    return new Promise((answer) => this.waiting.push(answer));
  }

  stop(): void {
    this.#worker.terminate();
    this.isReady = false;
    for (const answer of this.waiting.splice(0)) answer();
  }
}

export class Workers {
  #helpers: Helper[] = [];

  start(): void {
    const length = Math.min(navigator.hardwareConcurrency || 1, MOST);
    this.#helpers = Array.from({ length }, () => new Helper());
  }

  stop(): void {
    for (const helper of this.#helpers) helper.stop();
  }

  async indexOf(...job: Job): Promise<Made> {
    const ready = this.#helpers.filter(({ isReady }) => isReady);
    const [idlest] = ready.sort((left, right) => left.waiting.length - right.waiting.length);
    return (await idlest?.ask(job)) ?? indexOf(...job);
  }
}
