import { promisify } from "node:util";
import { brotliDecompress, unzip } from "node:zlib";
import type { Dispatcher } from "undici";
import { type Attempt, type Failure, type Hop, TOO_LATE } from "../contract/transport.js";
import { type Flaw, flawOf } from "./errors.js";
import type { ReplyHeaders } from "./headers.js";

export type { Hop };

export interface Received {
  status: number;
  headers: ReplyHeaders;
  /** Decompressed. With a `flaw`, only the part that could be read. */
  body: Buffer;
  /** Why the body is not whole. */
  flaw?: Flaw;
}

export type Head = Pick<Received, "status" | "headers">;

export interface Reading extends Pick<Attempt, "signal" | "mayBegin"> {
  /**
   * Asked when a reply begins. If it gives a function, that gets each part of the body as it arrives, in place of
   * `Received.body`, and returns true once it wants no more.
   */
  stream?(head: Head): ((chunk: Buffer) => boolean) | undefined;
}

const EMPTY = Buffer.alloc(0);
const ABORTED: Flaw = {
  status: "ABORTED",
  message: "The call ended before the reply was complete.",
  transient: true,
  kind: "timeout",
};

const tooLarge = (limit: number): Flaw => ({
  status: "REPLY_TOO_LARGE",
  message: `The reply is larger than the limit of ${limit} bytes.`,
  transient: false,
});

/**
 * Sends one request and reads a bounded reply. It never rejects.
 * This uses the layer below undici's `request`, which tells neither whether anything was written before an error,
 * nor heeds a signal while it connects.
 */
export function exchange(pool: Dispatcher, hop: Hop, reading: Reading, limit: number): Promise<Received | Failure> {
  const { signal, mayBegin } = reading;
  return new Promise((resolve) => {
    let writing: Dispatcher.DispatchController | undefined;
    let head: Head | undefined;
    let consume: ((chunk: Buffer) => boolean) | undefined;
    const chunks: Buffer[] = [];
    let size = 0;
    let settled = false;

    function settle(flaw?: Flaw): void {
      if (settled) return;
      settled = true;
      signal.removeEventListener("abort", onAbort);
      if (head) {
        const received = { status: head.status, headers: head.headers, body: Buffer.concat(chunks), flaw };
        resolve(head.headers["content-encoding"] === undefined ? received : inflate(received, limit));
      } else resolve({ ok: false, ...(flaw ?? ABORTED), applied: writing ? "maybe" : "no" });
      if (flaw) writing?.abort(new Error(flaw.message));
    }
    const onAbort = (): void => settle(ABORTED);

    if (signal.aborted) return onAbort();
    signal.addEventListener("abort", onAbort);
    const { method, origin, path, body } = hop;
    pool.dispatch(
      { method, origin, path, body, headers: hop.headers, idempotent: false },
      {
        onRequestStart(controller) {
          if (mayBegin?.() === false) settle(TOO_LATE);
          // A call that ended while connecting was reported as unsent, so it must stay unsent.
          if (settled) controller.abort(new Error(ABORTED.message));
          else writing = controller;
        },
        onResponseStart(_, status, headers) {
          if (status < 200) return;
          head = { status, headers };
          consume = reading.stream?.(head);
        },
        onResponseData(controller, chunk) {
          if (settled) return;
          size += chunk.length;
          if (size > limit) settle(tooLarge(limit));
          else if (!consume) chunks.push(chunk);
          else if (consume(chunk)) {
            settle();
            // Most servers end the stream right after this part, and then the connection can be used again.
            setImmediate(() => controller.abort(new Error("No more of the reply is wanted.")));
          }
        },
        onResponseEnd: () => settle(),
        onResponseError(_, error) {
          if (head) settle(flawOf(error, "The reply was cut off"));
          else if (writing) settle(flawOf(error, `The request was sent to ${origin}, but no reply came`));
          else settle(flawOf(error, `Could not connect to ${origin}`));
        },
      },
    );
  });
}

const gunzipOrInflate = promisify(unzip);
const INFLATERS = new Map([
  ["gzip", gunzipOrInflate],
  ["x-gzip", gunzipOrInflate],
  ["deflate", gunzipOrInflate],
  ["br", promisify(brotliDecompress)],
]);

async function inflate(received: Received, limit: number): Promise<Received> {
  const codings = received.headers["content-encoding"];
  if (received.body.length === 0) return received;
  let { body } = received;
  try {
    for (const coding of String(codings).toLowerCase().split(",", 4).reverse()) {
      body = (await INFLATERS.get(coding.trim())?.(body, { maxOutputLength: limit })) ?? body;
    }
    return { ...received, body };
  } catch (error) {
    const overLimit = (error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE";
    const flaw = overLimit ? tooLarge(limit) : flawOf(error as Error, "The reply could not be decompressed");
    return { ...received, body: EMPTY, flaw: received.flaw ?? flaw };
  }
}
