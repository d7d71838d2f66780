import type { ReachOptions, ScriptLimits } from "../../core/options.js";

const DEFAULTS: ScriptLimits = {
  computeMs: 10_000,
  durationMs: 120_000,
  memoryBytes: 64 * 2 ** 20,
  calls: 1000,
  callsInFlight: 8,
  dataBytes: 64 * 2 ** 20,
  outputBytes: 2 ** 20,
};

/** A limit that is not a positive number would be none at all. */
export function limitsOf({ scripts }: ReachOptions): ScriptLimits {
  const given = Object.entries(typeof scripts === "object" ? scripts : {}).filter(([, value]) => value !== undefined);
  for (const [name, value] of given) {
    if (!Object.hasOwn(DEFAULTS, name))
      throw new TypeError(`scripts.${name} is no limit. The limits are ${Object.keys(DEFAULTS).join(", ")}.`);
    if (!Number.isInteger(value) || value < 1 || value >= 2 ** 31)
      throw new TypeError(`scripts.${name} must be a whole number above 0 and below 2^31.`);
  }
  return { ...DEFAULTS, ...Object.fromEntries(given) };
}
