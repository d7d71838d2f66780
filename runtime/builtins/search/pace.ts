import { setImmediate } from "node:timers/promises";

const STEPS_PER_TURN = 20;

/** For a long loop to await at each step, so that other calls get their turn. */
export function pacer(): () => Promise<void> | undefined {
  let steps = 0;
  return () => (++steps % STEPS_PER_TURN === 0 ? setImmediate() : undefined);
}
