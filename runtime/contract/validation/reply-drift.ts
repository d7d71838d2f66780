import { EACH, formatPath, type Step } from "../../util/path.js";
import { nearest } from "../../util/suggest.js";
import { clip, listOf } from "../../util/text.js";
import { cached } from "../../util/values.js";
import type { Drift } from "../audit-record.js";
import type { Place } from "../schema/place.js";
import { type Expected, expectedAt, typeOf } from "./expected.js";

const MAX_FINDINGS = 20;
/** Of a long list or map only this many members are looked at, from all over it. */
const SAMPLE = 50;
const MAX_DEPTH = 32;

/** Where a reply strays from its schema. The findings name fields and types, never values. */
export function findDrift(root: Place, reply: unknown): Drift[] {
  const found = new Map<string, Drift>();
  const path: Step[] = [];
  const report = (kind: Drift["kind"], step: Step | undefined, message: () => string) => {
    if (found.size >= MAX_FINDINGS) return;
    const at = clip(formatPath(step === undefined ? path : [...path, step]), 200);
    cached(found, `${kind} ${at}`, () => ({ path: at, kind, message: message() }));
  };

  /** `step` leads from `path` to the value. */
  const visit = (expected: Expected, value: unknown, step?: Step): void => {
    if (!expected.allowsTypeOf(value)) report("wrong_type", step, describeType(expected, value));
    else if (typeof value !== "object") {
      if (expected.values?.has(value) === false)
        report("unknown_value", step, () => "The value is not one of those in the spec.");
    } else if (value !== null && expected.place.schemas.length > 0 && found.size < MAX_FINDINGS) {
      if (step !== undefined) path.push(step);
      if (path.length < MAX_DEPTH) {
        if (Array.isArray(value)) visitItems(expected, value);
        else visitFields(expected, value as Record<string, unknown>);
      }
      if (step !== undefined) path.pop();
    }
  };

  const visitItems = ({ place }: Expected, items: readonly unknown[]): void => {
    const stride = Math.ceil(items.length / SAMPLE);
    for (let index = 0; index < items.length; index += stride)
      visit(expectedAt(place.child(index)), items[index], EACH);
  };

  const visitFields = (expected: Expected, value: Record<string, unknown>): void => {
    const { place, required, isRecord } = expected;
    for (const key of required) {
      if (!Object.hasOwn(value, key))
        report("missing_field", key, () => "The spec requires it, and the reply lacks it.");
    }
    let entries = 0;
    for (const key in value) {
      const field = expected.field(key);
      if (field) visit(field, value[key], key);
      else if (isRecord) report("unknown_field", key, describeUnknown(place, value, key));
      else if (entries++ < SAMPLE) visit(expectedAt(place.child(key)), value[key], "*");
    }
  };

  // An empty reply is another status's, of which the schema says nothing.
  if (reply !== null) visit(expectedAt(root), reply);
  return [...found.values()];
}

const describeType =
  ({ types = [] }: Expected, value: unknown) =>
  (): string =>
    `The spec says ${listOf(types, "or")}, and the reply has ${typeOf(value)}.`;

const describeUnknown = (place: Place, value: Record<string, unknown>, key: string) => (): string => {
  const absent = [...place.fields].filter((field) => !Object.hasOwn(value, field));
  const former = nearest(key, absent);
  return `The spec does not have it.${former === undefined ? "" : ` It may be a new name for ${former}.`}`;
};
