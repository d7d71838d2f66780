import { expect, onTestFinished, test, vi } from "vitest";
import { checkInTurn } from "../../../../runtime/builtins/scripts/types/checkers.js";

const threads = vi.hoisted(() => []);

// The real checker would take these ten seconds for real.
vi.mock("../../../../runtime/builtins/scripts/thread.js", () => ({
  Thread: class {
    isAlive = true;
    number = threads.push(this);
    ask = ({ code }) => new Promise((resolve) => setTimeout(resolve, code === "slow" ? 10_000 : 10, this.number));
    rest() {}
  },
}));

test("one caller's slow type checks hold another up for a second, and quick ones start no second checker", async () => {
  vi.useFakeTimers({ now: 0 });
  onTestFinished(() => void vi.useRealTimers());
  async function timed(...turns) {
    const started = Date.now();
    const checks = turns.map(async ([caller, code]) => [
      await checkInTurn(caller, { code, tools: {} }),
      Date.now() - started,
    ]);
    await vi.runAllTimersAsync();
    return Promise.all(checks);
  }
  expect(await timed(["ann", "quick"], ["bob", "quick"])).toEqual([
    [1, 10],
    [1, 20],
  ]);
  expect(await timed(["ann", "slow"], ["ann", "slow"], ["bob", "quick"])).toEqual([
    [1, 10_000],
    [1, 20_000],
    [2, 1010],
  ]);
});
