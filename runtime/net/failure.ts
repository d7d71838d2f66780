import { STATUS_CODES } from "node:http";
import { decodeHTML } from "entities/decode";
import { boundedDetails, excerptOf } from "../contract/failures.js";
import type { Failure, Secrets } from "../contract/transport.js";
import { isRecord, own } from "../util/json.js";
import { scrubError } from "../util/scrub.js";
import { decodeBody } from "./decode.js";
import type { Received } from "./exchange.js";
import { headerOf, type ReplyHeaders } from "./headers.js";
import { isRateLimitSpent, retryAfterOf } from "./retry-after.js";

const MAX_PAGE_LENGTH = 65_536;

/** Gateways also send these after the request has gone on to the service. */
const TIMED_OUT = new Set([408, 499]);
const BUSY = new Set([408, 425]);
const UNSUPPORTED = new Set([501, 505]);
const OVER_RATE_LIMIT = /\brate ?limit exceeded|\bexceeded (\w+ ){1,2}rate limit/i;

/** Where APIs put their account of an error, most telling first. */
const MESSAGE_KEYS = [
  "detail",
  "message",
  "error_description",
  "error_message",
  "errorMessage",
  "msg",
  "Message",
  "error",
  "errors",
  "description",
  "title",
];

/** A reply that is no success, or whose body is not whole, as a Failure. */
export function failureOf(received: Received, secrets: Secrets): Failure {
  const { status, headers, flaw } = received;
  if (status < 300 && flaw) return { ok: false, ...flaw, applied: "maybe" };

  // Scrubbed before anything is cut, since half a secret would no longer be recognised.
  const data = scrubError(decodeBody(received).data, secrets);
  const said = typeof data === "string" ? scrubError(plainText(data), secrets) : messageIn(data, 0);
  const account = excerptOf(said);
  const label = `HTTP ${status} ${STATUS_CODES[status] ?? ""}`.trim();
  const retryAfterMs = retryAfterOf(status, headers);
  const toldToWait = retryAfterMs !== undefined;
  // GitHub, Google and others report a rate limit as 403, and some say so only in words.
  const isLimited = toldToWait || isRateLimitSpent(headers) || OVER_RATE_LIMIT.test(account);
  const isThrottled = status === 429 || (status === 403 && isLimited);
  const failure: Failure = {
    ok: false,
    status: String(status),
    message: account ? `${label}: ${account}` : `${label}.`,
    applied: status >= 400 && status < 500 && !TIMED_OUT.has(status) ? "no" : "maybe",
    transient: retryAdviceOf(headers) ?? (isThrottled || isBusy(status, toldToWait)),
  };
  if (typeof data === "object" && data !== null && !("base64" in data)) failure.details = boundedDetails(data);
  if (toldToWait) failure.retryAfterMs = retryAfterMs;
  if (isThrottled) failure.kind = "throttled";
  if (status === 409) failure.kind = "in_progress";
  if (status === 401) failure.unauthenticated = true;
  const challenge = status === 401 || status === 403 ? String(headers["www-authenticate"]) : "";
  if (/\berror="?insufficient_scope\b/.test(challenge)) {
    failure.missingScopes =
      /\bscope="([^"]{0,1000})"/.exec(scrubError(challenge, secrets))?.[1]?.match(/[!#-[\]-~]+/g) ?? [];
  }
  return failure;
}

function retryAdviceOf(headers: ReplyHeaders): boolean | undefined {
  const advice = headerOf(headers, "stripe-should-retry") ?? headerOf(headers, "x-should-retry");
  return advice === "true" || advice === "false" ? advice === "true" : undefined;
}

/** A 409 that names a wait is a request that is still running. */
const isBusy = (status: number, toldToWait: boolean): boolean =>
  status >= 500 ? !UNSUPPORTED.has(status) : BUSY.has(status) || (status === 409 && toldToWait);

function messageIn(value: unknown, depth: number): string {
  if (typeof value === "string") return value;
  if (depth > 3) return "";
  if (Array.isArray(value)) {
    const messages = value.slice(0, 5).map((item) => messageIn(item, depth + 1));
    return messages.filter(Boolean).join("; ");
  }
  if (!isRecord(value)) return "";
  for (const key of MESSAGE_KEYS) {
    const message = messageIn(own(value, key), depth + 1);
    if (message === "") continue;
    // RFC 9457 splits its account in two, and a summary such as "Validation failed" leaves the reasons to `errors`.
    const title = key === "detail" ? messageIn(value.title, depth + 1) : "";
    const reasons = key === "errors" ? "" : messageIn(value.errors, depth + 1);
    return [...new Set([title, message, reasons])].filter(Boolean).join(": ");
  }
  return "";
}

/** The words of an HTML or XML error page. */
function plainText(text: string): string {
  if (!/^\s*</.test(text)) return text;
  const page = text.slice(0, MAX_PAGE_LENGTH).replace(/<(script|style|svg)\b.*?(?:<\/\1>|$)|<!--.*?(?:-->|$)/gis, " ");
  return decodeHTML(page.replace(/<[^<>]*>/g, " "));
}
