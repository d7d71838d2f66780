import { Stop } from "../../contract/result.js";
import { readPath } from "../../util/path.js";
import { pause } from "../../util/signals.js";
import { stepsOf } from "../../util/steps.js";
import { canonical } from "../../util/values.js";
import { type Call, cancelled, timeoutOf } from "./call.js";

/** Tells the upstream's breaker how the call went. */
export type Report = (failed: boolean) => void;

const MAX_KEY_VALUES = 100;

/** Waits for the call's slot under every rate limit. `personal` counts it against its app and user too. */
export async function passLimits(call: Call, { personal = true } = {}): Promise<Report> {
  if (call.builtin) return () => {};
  const breaker = call.services.breaker(call.api, call.context);
  breaker.check();
  const limits = limitsOf(call, personal);
  if (limits.length > 0) await waitForSlot(call, limits);
  return breaker.admit();
}

interface Limit {
  rule: string;
  perMinute: number;
  /** What is counted apart. */
  of: readonly unknown[];
}

function limitsOf({ tool, args, caller, policy }: Call, personal: boolean): Limit[] {
  const limits: Limit[] = [];
  const add = (name: string, perMinute: number | undefined, ...of: unknown[]) => {
    if (perMinute !== undefined) limits.push({ rule: `rate_limit:${name}`, perMinute, of });
  };
  const shared = policy.rate_limit;
  add("global", shared?.global_per_minute);
  if (personal) {
    add("app", shared?.per_app, caller.tenant, caller.app);
    add("user", shared?.per_user, caller);
  }
  const { per_minute, key } = tool.rate_limit ?? {};
  if (key === undefined) add("tool", per_minute, tool.name);
  else {
    // Each item of a list counts, or adding one more would make a new value.
    const items = [readPath(args, stepsOf(key))].flat(Number.POSITIVE_INFINITY);
    const values = new Set(
      (items.length > 0 ? items : [null]).map((item) => (typeof item === "string" ? item : canonical(item))),
    );
    if (values.size > MAX_KEY_VALUES)
      throw new Stop("invalid_arguments", `${key} may have at most ${MAX_KEY_VALUES} values.`);
    for (const value of values) add("tool", per_minute, tool.name, caller.tenant, value);
  }
  return limits;
}

async function waitForSlot(call: Call, limits: readonly Limit[]): Promise<void> {
  const { buckets, waitMs, at, full } = await call.store.use(async ({ slots, cipher }, signal) => {
    const buckets = limits.map(({ rule, perMinute, of }) => ({ rule, perMinute, id: cipher.digest(rule, ...of) }));
    return { buckets, ...(await slots.book(buckets, call.id, timeoutOf(call.tool), signal)) };
  }, call.signal);
  if (full === undefined) return;
  if (at === undefined) {
    const message = `The limit of ${full.perMinute} calls a minute is reached, so nothing was sent. Try again in ${Math.ceil(waitMs / 1000)} s.`;
    throw new Stop("rate_limited", message, { retryable: true, retry_after_ms: waitMs }).by(full.rule);
  }
  call.trail.rules.push(full.rule);
  await pause(waitMs, call.signal);
  if (!call.signal?.aborted) return;
  await call.store.use(({ slots }, signal) => slots.giveUp(buckets, call.id, at, signal)).catch(() => {});
  throw cancelled();
}
