import type { Context } from "../../contract/context.js";
import type { CallError, ErrorCode } from "../../contract/result.js";
import { isRecord } from "../../util/json.js";
import { stringifyJson } from "../../util/lossless.js";
import { clip, messageOf } from "../../util/text.js";

export interface ClientOptions {
  /** Where `reach serve` listens, such as `https://reach.example`. */
  url: string;
  /** An API key of the gateway, or a JWT that it accepts. */
  key: string;
  /** Instead of the global one, such as a service binding's. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
}

/** The gateway turned a request away, or gave no answer to it. */
export class GatewayError extends Error {
  override readonly name = "GatewayError";

  constructor(
    message: string,
    /** Undefined if no reply came. */
    readonly status?: number,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

const REFUSALS: Readonly<Record<number, ErrorCode>> = {
  400: "invalid_arguments",
  403: "denied",
  413: "invalid_arguments",
  429: "rate_limited",
};

/** The error of a request that was turned away before it could run. Undefined where it may have run. */
export function refusalOf({ status, message }: GatewayError): CallError | undefined {
  // With 408 and 499, a proxy says that it gave up waiting.
  if (status === undefined || status < 300 || status >= 499 || status === 408) return undefined;
  return { code: REFUSALS[status] ?? "misconfigured", message, retryable: status === 429 };
}

interface GatewayRequest {
  context?: Context;
  /** With one, it is a POST. */
  body?: object;
  signal?: AbortSignal;
}

/** Sends one request, never twice, and gives the JSON that has the key `expected`. Throws a GatewayError. */
export type Send = <Reply>(path: string, expected: keyof Reply & string, request: GatewayRequest) => Promise<Reply>;

/** A header holds only ASCII. */
const asciiJson = (value: unknown): string =>
  stringifyJson(value).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

export function connect({ url, key, fetch = (...request) => globalThis.fetch(...request) }: ClientOptions): Send {
  if (!/^https?:\/\/[^/?#@]+(\/[^?#]*)?$/i.test(url) || !URL.canParse(url))
    throw new TypeError("The client's url must be the gateway's address, such as https://reach.example.");
  if (typeof key !== "string" || !/^[!-~]+$/.test(key.trim()))
    throw new TypeError("The client's key must be an API key of the gateway. Is its variable set?");
  const base = `${url.replace(/\/+$/, "")}/api/v1`;

  return async (path, expected, { context, body, signal }) => {
    const headers: Record<string, string> = { authorization: `Bearer ${key.trim()}` };
    if (body) headers["content-type"] = "application/json";
    else if (context) headers["x-reach-context"] = asciiJson(context);
    const method = body ? "POST" : "GET";
    // A redirect would take the key, or a second copy of a write, somewhere else.
    const init = { method, headers, body: body && stringifyJson({ ...body, context }), signal, redirect: "manual" };

    let response: Response;
    try {
      response = await fetch(base + path, init as RequestInit);
    } catch (cause) {
      throw new GatewayError(`The gateway gave no answer: ${clip(messageOf(cause), 200)}.`, undefined, { cause });
    }
    const reply: unknown = await response.json().catch(() => undefined);
    if (response.status === 200 && isRecord(reply) && expected in reply) return reply as never;
    const said = isRecord(reply) && isRecord(reply.error) ? reply.error.message : undefined;
    const usual = `The reply, with status ${response.status}, is not a gateway's. Check the client's url.`;
    throw new GatewayError(typeof said === "string" ? said : usual, response.status);
  };
}
