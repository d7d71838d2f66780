import { z } from "zod";
import type { KeyPath } from "../../runtime/util/files/positions.js";
import { isRecord, own } from "../../runtime/util/json.js";
import { didYouMean } from "../../runtime/util/suggest.js";
import { typeOfValue } from "../model/schemas.js";
import type { Problem } from "../support/problems.js";
import type { Document } from "../support/source/document.js";
import { sample, unique } from "../support/util.js";

type Issue = z.core.$ZodIssue;

const KINDS: Readonly<Record<string, string>> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a map",
  record: "a map",
  null: "nothing",
};

const kindOf = (value: unknown): string => KINDS[typeOfValue(value)] ?? "something else";

const valueAt = (root: unknown, path: KeyPath): unknown =>
  path.reduce(
    (node, key) => (typeof node === "object" && node ? own(node as Record<string, unknown>, String(key)) : undefined),
    root,
  );

/** The forms that a schema allows, without its wrappers. */
function formsOf(schema: z.core.$ZodType): z.core.$ZodType[] {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodNullable || schema instanceof z.ZodLazy)
    return formsOf(schema.unwrap());
  if (schema instanceof z.ZodPipe) return formsOf(schema.in);
  return schema instanceof z.ZodUnion ? schema.options.flatMap(formsOf) : [schema];
}

function keysAt(schema: z.core.$ZodType, [key, ...rest]: KeyPath): string[] {
  return formsOf(schema).flatMap((form) => {
    if (form instanceof z.ZodObject) {
      const field = key === undefined ? undefined : own<z.core.$ZodType>(form.shape, String(key));
      return key === undefined ? Object.keys(form.shape) : field ? keysAt(field, rest) : [];
    }
    if (form instanceof z.ZodArray && typeof key === "number") return keysAt(form.element, rest);
    return form instanceof z.ZodRecord && key !== undefined ? keysAt(form.valueType, rest) : [];
  });
}

/**
 * Checks one of Reach's own files, and adds a located problem for each fault. What is at fault is left out of the
 * result, so that the rest can still be checked against the specs in the same run.
 */
export function validateDocument<T>(
  document: Document,
  value: unknown,
  schema: z.ZodType<T>,
  problems: Problem[],
): T | undefined {
  const faulty: KeyPath[] = [];
  const report = (path: KeyPath, message: string): void => {
    faulty.push(path);
    problems.push({ at: document.locate(path), message });
  };

  const explain = (issue: Issue, above: KeyPath): void => {
    const path = [...above, ...issue.path];
    const found = valueAt(value, path);
    const subject = path.length === 0 ? "The file" : `"${String(path.findLast((key) => typeof key === "string"))}"`;
    const mustBe = (expected: string): string => {
      const hint = expected === "text" && /number|boolean/.test(typeof found) ? " Put it in quotes." : "";
      return found === undefined
        ? `${subject} is missing here.`
        : `${subject} must be ${expected}, not ${kindOf(found)}.${hint}`;
    };
    if (issue.code === "unrecognized_keys") {
      const known = unique(keysAt(schema, path));
      for (const key of issue.keys) {
        const hint = known.includes(key) ? ` Give only one of: ${sample(known)}.` : didYouMean(key, known);
        report([...path, key], `Unknown key "${key}".${hint || ` The keys here are: ${sample(known, 30)}.`}`);
      }
    } else if (issue.code === "invalid_union") {
      const isWrongKind = (one: Issue): boolean => one.path.length === 0 && /invalid_(type|value)/.test(one.code);
      const [closest] = issue.errors.filter((form) => !form.some(isWrongKind)).sort((a, b) => a.length - b.length);
      const kinds = issue.errors
        .flat()
        .flatMap((one) => (one.code === "invalid_type" && one.path.length === 0 ? [one.expected] : []));
      if (closest) for (const inner of closest) explain(inner, path);
      else
        report(
          path,
          mustBe(unique(kinds.filter((kind) => kind !== "null").map((kind) => KINDS[kind] ?? kind)).join(" or ")),
        );
    } else if (issue.code === "invalid_type") {
      report(path, mustBe(KINDS[issue.expected] ?? issue.expected));
    } else if (issue.code === "invalid_value") {
      const values = issue.values.map(String);
      report(path, `${subject} must be one of: ${values.join(", ")}.${didYouMean(String(found), values)}`);
    } else {
      const message = (issue.code === "invalid_key" && issue.issues[0]?.message) || issue.message;
      report(path, `${subject}: ${message.replace(/(?<!\.)$/, ".")}`);
    }
  };

  const result = schema.safeParse(value);
  if (result.success) return result.data;
  for (const issue of result.error.issues) explain(issue, []);

  const rest: unknown = JSON.parse(JSON.stringify(value));
  const remove = (path: KeyPath): boolean => {
    const end = path.findLastIndex(
      (_, index) =>
        isRecord(valueAt(rest, path.slice(0, index))) && valueAt(rest, path.slice(0, index + 1)) !== undefined,
    );
    return end !== -1 && delete (valueAt(rest, path.slice(0, end)) as Record<PropertyKey, unknown>)[path[end] ?? ""];
  };
  // Remove the faulty key and validate again, so that one run reports every problem.
  for (const path of faulty)
    if (isRecord(valueAt(rest, path.slice(0, -1))))
      delete (valueAt(rest, path.slice(0, -1)) as Record<PropertyKey, unknown>)[path.at(-1) ?? ""];
  for (;;) {
    const again = schema.safeParse(rest);
    if (again.success) return again.data;
    if (!again.error.issues.map((issue) => remove(issue.path)).includes(true)) return undefined;
  }
}
