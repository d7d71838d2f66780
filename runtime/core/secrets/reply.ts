import type { ResultShape, Tool } from "../../contract/index.js";
import { type Place, placeOf } from "../../contract/schema/place.js";
import { isRecord, setOwn } from "../../util/json.js";
import { EACH, type Step } from "../../util/path.js";
import { stepsOf } from "../../util/steps.js";
import { cached, mapMembers } from "../../util/values.js";
import type { Entry } from "../registry.js";
import { MASK } from "./mask.js";
import { isEvidentSecret } from "./names.js";

/** What a tool's settings say about one position in its reply, and about those below it. */
interface Marks {
  /** The `result_shape` names it, so a model gets it even if it is secret. */
  named?: true;
  /** The `result_shape` names something at it or below it. */
  shaped?: true;
  /** The pipeline reads it or something below it, so a replay needs it. */
  read?: true;
  /** It is in `secret_fields`. */
  secret?: true;
  below: Map<Step, Marks>;
}

const ANY = {};
const marksOfTools = new WeakMap<Tool, WeakMap<object, Marks>>();

function marksOf(tool: Tool, shape: ResultShape | undefined): Marks {
  const root: Marks = { below: new Map() };
  const at = (from: Marks, path: string, passed?: Partial<Marks>) =>
    stepsOf(path).reduce(
      (marks, step) =>
        Object.assign(
          cached(marks.below, step, (): Marks => ({ below: new Map() })),
          passed,
        ),
      from,
    );
  const addShape = (from: Marks, shape: ResultShape): void => {
    for (const entry of Object.values(shape)) {
      if (typeof entry === "string") at(from, entry, { shaped: true }).named = true;
      else addShape(at(from, entry.path, { shaped: true }), entry.fields);
    }
  };
  if (shape) addShape(root, shape);
  const { success, paging, resource_policy, secret_fields = [] } = tool;
  for (const path of [success?.path, paging?.next, paging?.more, resource_policy?.result]) {
    if (path !== undefined) at(root, path, { read: true });
  }
  for (const path of secret_fields) at(root, path).secret = true;
  return root;
}

/** A path of names applies to each item of a list that it meets. */
function marksBelow(all: readonly Marks[], step: string | number): readonly Marks[] {
  if (all.length === 0) return all;
  if (typeof step === "string") return all.flatMap(({ below }) => below.get(step) ?? []);
  return all.flatMap(({ below, shaped }) => [below.get(step) ?? [], below.get(EACH) ?? [], { below, shaped }].flat());
}

export const isDeclaredSecret = ({ facets }: Place): boolean =>
  facets.some(({ writeOnly, format }) => writeOnly === true || format === "password");

/**
 * As much of a reply as a model may get, in the reply's own layout: what the shape reaches, with each secret
 * masked that the shape does not name. `data` is the reply itself where nothing is left out.
 */
export function visibleReply(
  { tool, api }: Entry,
  reply: unknown,
  shape: ResultShape | undefined,
): { data: unknown; secrets: unknown[] } {
  const secrets: unknown[] = [];

  /** `isGiven`: the model gets all of the value. `isSecret`: the value lies in a secret field. */
  const visit = (
    value: unknown,
    place: Place,
    marks: readonly Marks[],
    isGiven: boolean,
    isSecret: boolean,
  ): unknown => {
    const isNamed = marks.some(({ named }) => named);
    const given = isGiven || isNamed;
    const secret = !isNamed && (isSecret || isDeclaredSecret(place) || marks.some((each) => each.secret));
    const isLeaf = typeof value !== "object" || value === null;
    if (secret && given && value !== null && (isLeaf || !marks.some(({ shaped }) => shaped))) {
      secrets.push(value);
      return MASK;
    }
    if (isLeaf) return given || value === null || (!secret && marks.some(({ read }) => read)) ? value : undefined;

    const member = (item: unknown, key: string | number) => {
      const isEvident = isRecord(value) && isEvidentSecret(value, String(key));
      return visit(item, place.child(key), marksBelow(marks, key), given, secret || isEvident);
    };
    if (given) return mapMembers(value, member);
    if (Array.isArray(value)) return value.map((item, index) => member(item, index) ?? null);
    const kept: Record<string, unknown> = {};
    for (const [key, item] of Object.entries(value)) {
      const visible = marksBelow(marks, key).some(({ shaped, read }) => shaped || read) ? member(item, key) : undefined;
      if (visible !== undefined) setOwn(kept, key, visible);
    }
    return kept;
  };

  const marks = cached(
    cached(marksOfTools, tool, () => new WeakMap<object, Marks>()),
    shape ?? ANY,
    () => marksOf(tool, shape),
  );
  const place = placeOf(tool.output ?? ANY, api.schemas);
  const data = visit(reply, place, marks.below.size > 0 ? [marks] : [], shape === undefined, false);
  return { data: data ?? null, secrets };
}
