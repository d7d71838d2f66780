import { headerOf, type ReplyHeaders } from "./headers.js";

const RATE_LIMIT_PREFIXES = ["x-ratelimit", "x-rate-limit", "ratelimit"];

/** The prefix of the rate limit headers, if they say that no request is left. */
export const spentRateLimit = (headers: ReplyHeaders): string | undefined =>
  RATE_LIMIT_PREFIXES.find((prefix) => numberIn(headers, `${prefix}-remaining`) === 0);

/** How long the upstream asks us to wait, in milliseconds, by the most exact header that says so. */
export function retryAfterOf(status: number, headers: ReplyHeaders): number | undefined {
  // Measured on the upstream's clock where it shows it, since ours may differ.
  const now = dateIn(headers, "date") ?? Date.now();
  const seconds = numberIn(headers, "retry-after");
  const until = dateIn(headers, "retry-after");
  const ms =
    numberIn(headers, "retry-after-ms") ??
    numberIn(headers, "x-ms-retry-after-ms") ??
    (seconds === undefined ? undefined : seconds * 1000) ??
    (until === undefined ? undefined : until - now) ??
    // The last request that a limit allows may fail for another reason.
    (status === 403 || status === 429 ? untilReset(headers, now) : undefined);
  return ms === undefined ? undefined : Math.max(0, Math.ceil(ms));
}

/** APIs give the reset as seconds from now, or as a Unix time in seconds or milliseconds. Its size tells which. */
function untilReset(headers: ReplyHeaders, now: number): number | undefined {
  const prefix = spentRateLimit(headers);
  const reset = prefix === undefined ? undefined : numberIn(headers, `${prefix}-reset`);
  if (reset === undefined) return undefined;
  if (reset > 1e12) return reset - now;
  return reset > 1e9 ? reset * 1000 - now : reset * 1000;
}

function numberIn(headers: ReplyHeaders, name: string): number | undefined {
  const value = headerOf(headers, name)?.trim() ?? "";
  return /^\d{1,13}(?:\.\d+)?$/.test(value) ? Number(value) : undefined;
}

function dateIn(headers: ReplyHeaders, name: string): number | undefined {
  const text = headerOf(headers, name)?.trim() ?? "";
  if (!/^[A-Z][a-z]{2}.* \d\d:\d\d:\d\d /.test(text)) return undefined;
  // One of HTTP's three date formats names no zone, and means GMT.
  return Date.parse(/:\d\d \d{4}$/.test(text) ? `${text} GMT` : text) || undefined;
}
