import { isDeepStrictEqual } from "node:util";
import type { SchemaTable, Tool } from "../../runtime/contract/index.js";
import { resolve } from "../../runtime/contract/schema/schema.js";
import type { Checker } from "../../runtime/core/arguments/checker.js";
import { callerName, callerWord } from "../../runtime/core/arguments/rules.js";
import { own } from "../../runtime/util/json.js";
import type { ToolOverrides } from "../config/schema.js";
import { unique } from "../support/util.js";
import type { Arguments } from "./arguments.js";

/** The validator is slow to load, and only overrides of parameters need it. */
export async function checkerIfNeeded(
  users: readonly { overrides: ToolOverrides }[],
  table: SchemaTable,
): Promise<Checker | undefined> {
  if (!users.some(({ overrides }) => overrides.params)) return undefined;
  return (await import("../../runtime/core/arguments/checker.js")).checkerFor(table);
}

/** A slot's default is filled in after validation. Where an override rules it out, the caller must give a value. */
export function requireUnfitDefaults(
  base: Pick<Tool, "input" | "binding">,
  rewritten: Arguments,
  checker: Checker | undefined,
): Arguments {
  if (!checker) return rewritten;
  let { input } = rewritten;
  const slots = "slots" in base.binding ? base.binding.slots : undefined;
  for (const [key, { default: fallback = null }] of Object.entries(slots ?? {})) {
    const rule = own(rewritten.arguments, key);
    const name = callerName(rewritten.arguments, key);
    const schema = own(input.properties, name);
    if (fallback === null || !schema || isDeepStrictEqual(schema, own(base.input.properties, key))) continue;
    const words = Array.isArray(fallback) ? fallback.map((one) => callerWord(rule, one)) : callerWord(rule, fallback);
    if (checker.check(schema, words).problems.length === 0) continue;
    const { default: _, ...rest } = resolve(schema, checker.table);
    const required = unique([...(input.required ?? []), name]);
    input = { ...input, properties: { ...input.properties, [name]: rest }, required };
  }
  return { ...rewritten, input };
}
