import { headerOf, type ReplyHeaders } from "./headers.js";

/** Also one of several limits, as in `x-ratelimit-remaining-tokens` and `x-ratelimit-requests-remaining`. */
const REMAINING = /rate-?limit.*-remaining/;
/** The IETF drafts put it all in one header: `"default";r=0;t=30`, and earlier `limit=100, remaining=0, reset=30`. */
const SPENT_IN_ONE = /\b(?:r|remaining)=0\b(?:\s*[;,]\s*(?:t|reset)=(\d{1,9}))?/;
const DURATION = /^(?:(\d+)h)?(?:(\d+)m(?!s))?(?:([\d.]+)s)?(?:(\d+)ms)?$/;

const spentLimits = (headers: ReplyHeaders): string[] =>
  Object.keys(headers).filter((name) => REMAINING.test(name) && numberIn(headers, name) === 0);

/** Whether the rate limit headers say that no request is left. */
export const isRateLimitSpent = (headers: ReplyHeaders): boolean =>
  spentLimits(headers).length > 0 || SPENT_IN_ONE.test(String(headers.ratelimit));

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

/** The wait until every spent limit is reset. */
function untilReset(headers: ReplyHeaders, now: number): number | undefined {
  const inOne = SPENT_IN_ONE.exec(String(headers.ratelimit))?.[1];
  const waits = spentLimits(headers).flatMap((name) => resetIn(headers, name.replace("remaining", "reset"), now) ?? []);
  if (inOne !== undefined) waits.push(Number(inOne) * 1000);
  return waits.length > 0 ? Math.max(...waits) : undefined;
}

/** A reset is a date, a duration such as `1m30s`, or a number whose size tells seconds from now from a Unix time. */
function resetIn(headers: ReplyHeaders, name: string, now: number): number | undefined {
  const reset = numberIn(headers, name);
  if (reset !== undefined) return reset > 1e12 ? reset - now : reset > 1e9 ? reset * 1000 - now : reset * 1000;
  const text = headerOf(headers, name)?.trim() ?? "";
  const until = /^\d{4}-\d\d-\d\dT.*(Z|[+-]\d\d:\d\d)$/.test(text) ? Date.parse(text) : dateIn(headers, name);
  if (until) return until - now;
  const [, hours = 0, minutes = 0, seconds = 0, ms = 0] = DURATION.exec(text) ?? [];
  return (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)) * 1000 + Number(ms) || undefined;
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
