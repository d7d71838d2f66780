import type { Schema, SchemaTable, Tool } from "../../runtime/contract/index.js";
import {
  childrenOf,
  impliedValue,
  mapChildren,
  reachableNames,
  refName,
} from "../../runtime/contract/schema/schema.js";
import { own } from "../../runtime/util/json.js";
import { isDemanded } from "../overrides/parameter-default.js";
import { defined, unlessEmpty } from "../support/util.js";

/**
 * Makes each required field that has a default, or only one legal value, optional for the caller: a call fills it in.
 * The branches of a union stay as they are, since their required fields tell them apart. Changes the tools and the table.
 */
export function fillImplied(tools: readonly Tool[], table: Record<string, Schema>): void {
  const inputs = tools.map(({ input }) => input);
  const names = reachableNames(inputs, table);
  const branches = branchesIn([...inputs, ...[...names].map((name) => table[name] ?? {})], table);
  const needsChange = (schema: Schema): boolean =>
    impliedFields(schema, table).length > 0 || childrenOf(schema).some(needsChange);
  const changed = (schema: Schema): Schema => {
    if (!needsChange(schema)) return schema;
    const copy = mapChildren(schema, changed);
    // `required` inside a condition only tests the value. It does not oblige the caller to send a field.
    for (const key of ["not", "if", "contains"] as const) if (schema[key]) copy[key] = schema[key];
    const implied = branches.has(schema) ? [] : impliedFields(schema, table);
    const required = unlessEmpty((schema.required ?? []).filter((name) => !implied.includes(name)));
    return defined({ ...copy, required, filled: unlessEmpty([...(schema.filled ?? []), ...implied]) });
  };

  for (const tool of tools) tool.input = changed(tool.input) as Tool["input"];
  const pending = [...names].filter((name) => needsChange(table[name] ?? {}));
  // A schema that replies share keeps its `required`, since their types rely on it.
  const inReplies =
    pending.length > 0 &&
    reachableNames(
      tools.flatMap(({ output }) => output ?? []),
      table,
    );
  for (const name of pending) if (inReplies && !inReplies.has(name)) table[name] = changed(table[name] ?? {});
}

function impliedFields({ required = [], properties }: Schema, table: SchemaTable): string[] {
  return required.filter((name) => {
    const field = own(properties, name);
    return field !== undefined && !isDemanded(field) && impliedValue(field, table) !== undefined;
  });
}

/** The schemas that are one of several forms of a value. Null is no second form. */
function branchesIn(roots: readonly Schema[], table: SchemaTable): Set<Schema> {
  const branches = new Set<Schema>();
  const pending = [...roots];
  for (const schema of pending) {
    const forms = (schema.anyOf ?? schema.oneOf ?? []).filter(({ type }) => type !== "null");
    if (forms.length > 1) for (const form of forms) branches.add(form);
    childrenOf(schema, pending);
  }
  for (const { $ref, allOf = [], anyOf = [], oneOf = [] } of branches) {
    const target = $ref === undefined ? undefined : own(table, refName($ref));
    for (const part of [...(target ? [target] : []), ...allOf, ...anyOf, ...oneOf]) branches.add(part);
  }
  return branches;
}
