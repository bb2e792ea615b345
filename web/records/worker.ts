// Makes indexes for `workers.ts`, answering each job in its turn.

import { indexOf } from "./indexer";

self.onmessage = ({ data }: MessageEvent<Parameters<typeof indexOf>>) => {
  const made = indexOf(...data);
  postMessage(made, { transfer: [made.index.buffer, made.sealed.buffer] });
};
postMessage(undefined); // It is ready. What is sent while libsodium loads would be lost.
