import { expect, test } from "vitest";
import { z } from "zod";
import { defineTool, ToolError } from "../../../runtime/index.js";
import { setUp } from "../support.js";

const define = (run, more = {}) =>
  defineTool({ name: "run", description: "Runs.", approval: "none", input: z.object({}), run, ...more });

test("a tool written in code gets coerced, parsed arguments and the context", async () => {
  const input = z
    .object({ a: z.number().int(), b: z.number().default(5) })
    .refine(({ a }) => a !== 13, "13 is unlucky");
  const tool = define(({ a, b }, { context }) => ({ sum: a + b, by: context.user_id, big: 2n ** 64n }), { input });
  const { invoke } = await setUp([], { tools: [tool] });
  expect((await invoke("run", '{"a":"1"}', { user_id: "u" })).data).toEqual({
    sum: 6,
    by: "u",
    big: "18446744073709551616",
  });
  expect((await invoke("run", { a: 1, c: 1 })).error.message).toContain("c is unknown.");
  expect((await invoke("run", { a: 13 })).error).toMatchObject({
    code: "invalid_arguments",
    message: "arguments is refused: 13 is unlucky.",
  });
});

test("a recursive zod schema works", async () => {
  const input = z.object({
    n: z.number(),
    get kids() {
      return z.array(input).optional();
    },
  });
  const { invoke } = await setUp([], { tools: [define((args) => args, { input })] });
  expect((await invoke("run", { n: 1, kids: [{ n: "2" }] })).data).toEqual({ n: 1, kids: [{ n: 2 }] });
});

test.each([
  ["write", () => Promise.reject(new Error("Broke")), "outcome_unknown"],
  ["write", () => Promise.reject(new ToolError("No stock")), "upstream_error"],
  ["write", () => Promise.reject(new ToolError("Odd", { details: globalThis })), "upstream_error"],
  ["read", () => Promise.reject(new Error("Broke")), "upstream_error"],
  ["read", () => new Promise(() => {}), "timeout"],
  ["write", () => new Promise(() => {}), "outcome_unknown"],
])("a %s that fails %#", async (effect, run, code) => {
  const { invoke } = await setUp([], { tools: [define(run, { effect, timeout_ms: 20, retry: { attempts: 1 } })] });
  expect((await invoke("run")).error.code).toBe(code);
});

test("a bad definition is refused at once", async () => {
  expect(() => define(() => 1, { name: "a b" })).toThrow('"a b" is no tool name');
  expect(() => define(() => 1, { input: z.string() })).toThrow("must be a z.object()");
  expect(() => define(() => 1, { idempotency: { header: "Key" } })).toThrow("must be { field }");
  const { open } = await setUp([]);
  expect(() => open({ tools: [define(() => 1), define(() => 2)] })).toThrow("Two tools are named run.");
});
