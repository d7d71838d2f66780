import { callerPath } from "../../runtime/contract/argument-rules.js";
import type { Curation, Restriction } from "../../runtime/contract/curation.js";
import type { Schema, Tool } from "../../runtime/contract/index.js";
import { placeOf } from "../../runtime/contract/schema/place.js";
import { pinnedPaths } from "../../runtime/core/policy/second-values.js";
import type { Json } from "../../runtime/util/json.js";
import { EACH, formatPath, type Step } from "../../runtime/util/path.js";
import { defined, isEmpty, unlessEmpty } from "../support/util.js";
import type { Edit, Edits } from "./edits.js";

const LIMIT = /^(format|pattern|multipleOf|uniqueItems|(min|max|exclusiveM)\w+)$/;
/** The search for defaults goes level by level, and stops here in an input as large as a Kubernetes object. */
const MOST_FIELDS = 2000;

const allEdits = (fields: Edit["fields"]): Edit[] =>
  [...fields.values()].flatMap((edit) => [edit, ...allEdits(edit.fields)]);

function restrictionOf({ settings }: Edit): Restriction {
  return defined({
    ...Object.fromEntries(Object.entries(settings).filter(([key]) => LIMIT.test(key))),
    enum: settings.enum && Object.values(settings.enum),
    hidden: settings.hidden || undefined,
    demanded: settings.required || undefined,
  });
}

function unseenDefaults(tool: Tool, { paths: { operation, table } }: Edits): Record<string, Json> {
  const pinned = new Set(pinnedPaths(tool).map(formatPath));
  const found: [string, Json][] = [];
  const pending = [{ above: [] as Step[], place: placeOf(operation.tool.input, table), outer: [] as Schema[] }];
  for (const { above, place, outer } of pending) {
    for (const step of [...[...place.fields].sort(), ...(place.has("array") ? [EACH] : [])] as Step[]) {
      const path: Step[] = [...above, step];
      const field = place.child(step);
      if (pending.length > MOST_FIELDS || pinned.has(formatPath(path))) continue;
      const value = [...field.schemas, ...field.facets].find((schema) => schema.default !== undefined)?.default;
      if (value !== undefined && callerPath(path, tool) === undefined) found.push([formatPath(path), value]);
      const isCycle = field.facets.some((facet) => outer.includes(facet));
      if (!isCycle) pending.push({ above: path, place: field, outer: [...outer, ...field.facets] });
    }
  }
  return Object.fromEntries(found);
}

export function curationOf(tool: Tool, edits: Edits): Curation | undefined {
  const all = allEdits(edits.fields);
  const restrictions = all.map((edit) => [formatPath(edit.path), restrictionOf(edit)] as const);
  const hides = edits.exposure || all.some(({ settings }) => settings.hidden);
  return unlessEmpty(
    defined({
      exposed: edits.exposure && all.flatMap(({ exposedAs, path }) => (exposedAs ? formatPath(path) : [])),
      restrictions: unlessEmpty(Object.fromEntries(restrictions.filter(([, one]) => !isEmpty(one)))),
      unseen_defaults: hides ? unlessEmpty(unseenDefaults(tool, edits)) : undefined,
    }),
  );
}
