// How names, numbers and outcomes are put for a person who is no programmer.
import type { Outcome } from "../../../contract/audit-record.js";
import { plain } from "../../../util/display.js";
import { clip } from "../../../util/text.js";

export type Tone = "good" | "warn" | "bad" | "info" | "plain";

export const OUTCOMES: Readonly<Record<Outcome, [label: string, tone: Tone]>> = {
  ok: ["Succeeded", "good"],
  running: ["Running", "info"],
  approval_required: ["Asked for approval", "info"],
  auth_required: ["Needed an account", "info"],
  redirected: ["Redirected", "plain"],
  cancelled: ["Cancelled", "plain"],
  denied: ["Denied", "warn"],
  invalid_arguments: ["Invalid arguments", "warn"],
  unknown_tool: ["Unknown tool", "warn"],
  repeated_call: ["Repeat stopped", "warn"],
  rate_limited: ["Rate limited", "warn"],
  circuit_open: ["Upstream paused", "bad"],
  timeout: ["Timed out", "bad"],
  upstream_error: ["Upstream error", "bad"],
  outcome_unknown: ["In doubt", "bad"],
  misconfigured: ["Misconfigured", "bad"],
};

/** Outside text on one short line, with nothing hidden in it. */
export const brief = (text: string, length = 100): string => plain(clip(text, length));

/** What follows a description's first line, or its `Use when`, is advice for a model. */
export const summaryOf = (description: string): string =>
  brief(description.split(/\n|\s(?:Use|Avoid) when/)[0] ?? "", 300);

/** `create_refund_ticket` and `orderId` as `Create refund ticket` and `Order ID`. */
export function labelOf(name: string): string {
  const words = name
    .replace(/(\p{Ll}|\d)(\p{Lu})/gu, "$1 $2")
    .replace(/[_-]+/g, " ")
    .trim()
    .toLowerCase()
    .replace(/\b(id|url|api)(s?)\b/g, (_, word: string, plural: string) => word.toUpperCase() + plural);
  return words ? words.replace(/^./u, (first) => first.toUpperCase()) : name;
}

const NUMBERS = new Intl.NumberFormat("en");
export const number = (value: number): string => NUMBERS.format(value);

export const count = (value: number, noun: string): string => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

export function duration(ms: number): string {
  if (ms >= 1000) return `${Number((ms / 1000).toFixed(ms < 10_000 ? 2 : 1))} s`;
  return `${ms.toFixed(ms < 10 ? 1 : 0)} ms`;
}

export function timeLeft(ms: number): string {
  const minutes = Math.floor(ms / 60_000);
  if (minutes < 1) return "Under a minute left";
  if (minutes < 120) return `${minutes} min left`;
  return `${minutes < 2880 ? count(Math.floor(minutes / 60), "hour") : count(Math.floor(minutes / 1440), "day")} left`;
}

export const nameOf = ({ user_id }: { user_id?: string | null }): string => (user_id ? brief(user_id, 60) : "No user");
