/** A refusal, with the same codes as the server and the Python SDK. */
export class HasheeError extends Error {
  constructor(
    readonly code: string,
    message = "",
  ) {
    super(message);
  }
}

export function forged(what: string): HasheeError {
  return new HasheeError("VERIFICATION_FAILED", `The ${what} was altered, or was made with another key.`);
}
