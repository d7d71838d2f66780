import type { Effect, Evidence, Tool } from "../../../runtime/contract/index.js";
import { EFFECTS } from "../naming/verbs.js";

/** One thing in a spec that speaks for an effect. */
export interface Sign {
  source: keyof Evidence;
  /** What it says, such as `GET` or a verb. */
  text: string;
  effect: Effect;
}

export type Judgement = Pick<Tool, "effect" | "evidence">;

export const stricter = (a: Effect, b: Effect): Effect => (EFFECTS.indexOf(a) >= EFFECTS.indexOf(b) ? a : b);

/** The strictest of the signs. Of several that are alike, the first. */
export function strictest<T extends { effect: Effect }>(signs: readonly (T | undefined)[]): T | undefined {
  return signs.reduce((a, b) => (!a || (b && stricter(a.effect, b.effect) !== a.effect) ? b : a), undefined);
}

/** The effect of the strictest sign, with the signs that agree as its evidence. With no sign, it is a write. */
export function weigh(...signs: (Sign | undefined)[]): Judgement {
  const effect = strictest(signs)?.effect;
  if (!effect) return { effect: "write" };
  const evidence: Evidence = {};
  for (const sign of signs) if (sign?.effect === effect) evidence[sign.source] ??= sign.text;
  return { effect, evidence };
}

export const protocolSign = (text: string, effect: Effect): Sign => ({ source: "protocol", text, effect });
