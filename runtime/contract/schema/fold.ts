import { own } from "../../util/json.js";
import { clip } from "../../util/text.js";
import { cached, jsonBytes } from "../../util/values.js";
import { typeKeyword } from "./place.js";
import { childrenOf, mapChildren, resolve, type Schema, type SchemaTable } from "./schema.js";
import { directRefs, inStandardTerms, type Standalone, standaloneSchema } from "./standalone.js";
import { withAnyOf } from "./unions.js";

export const DEFAULT_MAX_INPUT_BYTES = 8192;

const MARK = "[folded]";
const NOTE = `Some parts are shortened or ${MARK}. Call describe_tool with this tool's name and a path to see one.`;

/** How much a schema that is not opened keeps: characters of description, and bytes of other keywords. */
interface Detail {
  text: number;
  keywords: number;
}

const WHOLE: Detail = { text: Infinity, keywords: Infinity };
/** The most that anything below the top level keeps. */
const NESTED: Detail = { text: 120, keywords: 600 };
const TYPES_ONLY: Detail = { text: 0, keywords: 0 };
const DETAILS: readonly Detail[] = [
  ...[Infinity, 400, 240, 160].map((text) => ({ ...NESTED, text })),
  NESTED,
  ...[80, 50, 30, 0].map((text) => ({ ...NESTED, text })),
  { text: 0, keywords: 150 },
  TYPES_ONLY,
];

/**
 * What a model sees: the whole schema if it fits in `maxBytes`, else as many levels as do, nearest first.
 * Every top-level property stays, even past the budget. A folded schema allows all that the whole one does.
 * The work is bounded by the budget, not by how much the schema reaches.
 */
export function foldSchema<S extends Schema>(
  schema: S,
  table: SchemaTable,
  maxBytes = DEFAULT_MAX_INPUT_BYTES,
): Standalone<S> {
  // Most inputs stand alone already, and only need to be copied.
  const json = JSON.stringify(schema);
  if (Buffer.byteLength(json) <= maxBytes && !/"(\$ref|oneOf|filled|refused)":/.test(json)) return JSON.parse(json);
  if (partsFit(schema, table, maxBytes * 2)) {
    const whole = standaloneSchema(schema, table);
    if (jsonBytes(whole) <= maxBytes) return whole;
  }
  const description = join(schema.description, NOTE);
  const root = { ...resolve(schema, table), description };
  const detail = DETAILS.find((level) => openedBytes(root, table, level) <= maxBytes) ?? TYPES_ONLY;
  return unfold(root, table, detail, maxBytes) as S;
}

/** Like `foldSchema`, for a part that was asked for by name: its first level is complete, whatever its size. */
export function openSchema(schema: Schema, table: SchemaTable, maxBytes: number): Standalone {
  return unfold(resolve(schema, table), table, WHOLE, maxBytes);
}

/** A schema that stands in the output as a stub until it is opened. */
interface Slot {
  source: Schema;
  stub: Stub;
  shown: Schema;
  parent?: Slot;
}

function unfold(root: Schema, table: SchemaTable, detail: Detail, maxBytes: number): Schema {
  const nested = DETAILS.indexOf(detail) > DETAILS.indexOf(NESTED) ? detail : NESTED;
  const queue: Slot[] = [];
  const open = (node: Schema, level: Detail, parent?: Slot): Schema =>
    mapChildren(loosen(node), (source) => {
      const stub = stubOf(source, table, level);
      if (!stub.folded) return { ...stub.schema };
      const slot = { source, stub, shown: { ...stub.schema }, parent };
      if (!isInsideItself(slot)) queue.push(slot);
      return slot.shown;
    });

  const top = open(root, detail);
  let room = maxBytes - jsonBytes(top);
  for (const slot of queue) {
    const { stub, shown } = slot;
    stub.openedBytes ??= openedBytes(stub.unopened, table, nested);
    const growth = stub.openedBytes - stub.bytes;
    if (growth > room) continue;
    room -= growth;
    Object.assign(shown, { type: undefined, description: undefined }, open(stub.unopened, nested, slot));
    if (shown.type === undefined) delete shown.type;
    if (shown.description === undefined) delete shown.description;
  }
  return top;
}

function isInsideItself({ source, parent }: Slot): boolean {
  for (let above = parent; above && source.$ref; above = above.parent) {
    if (above.source.$ref === source.$ref) return true;
  }
  return false;
}

/** Beside stubs, `oneOf` and `not` would refuse values that the whole schema allows. */
function loosen(schema: Schema): Schema {
  const { oneOf, not, ...rest } = inStandardTerms(schema);
  return oneOf === undefined ? rest : withAnyOf(rest, oneOf);
}

function openedBytes(node: Schema, table: SchemaTable, detail: Detail): number {
  let bytes = 0;
  const frame = mapChildren(loosen(node), (child) => {
    bytes += stubOf(child, table, detail).bytes - "{}".length;
    return {};
  });
  return bytes + jsonBytes(frame);
}

interface Stub {
  schema: Schema;
  bytes: number;
  folded: boolean;
  /** What it stands for, with its description shortened, and the size of that with a stub for each child. */
  unopened: Schema;
  openedBytes?: number;
}

const stubs = new WeakMap<SchemaTable, Map<Detail, WeakMap<Schema, Stub>>>();

function stubOf(source: Schema, table: SchemaTable, detail: Detail): Stub {
  const ofTable = cached(stubs, table, () => new Map<Detail, WeakMap<Schema, Stub>>());
  const ofDetail = cached(ofTable, detail, () => new WeakMap<Schema, Stub>());
  return cached(ofDetail, source, () => {
    const target = resolve(source, table);
    if (target !== source) return stubOf(target, table, detail);
    const { description, ...node } = inStandardTerms(source);
    const folded = childrenOf(node).length > 0 || jsonBytes(node) > detail.keywords;
    const text = shorten(description, detail.text);
    const unopened = described(node, text);
    const schema = folded
      ? described(typeKeyword(source, table), join(text, detail.keywords > 0 ? MARK : undefined))
      : unopened;
    return { schema, bytes: jsonBytes(schema), folded, unopened };
  });
}

const described = (schema: Schema, description?: string): Schema => (description ? { ...schema, description } : schema);

const shorten = (text: string | undefined, length: number) => (text && length > 0 ? clip(text, length) : undefined);

const join = (...parts: (string | undefined)[]): string => parts.filter(Boolean).join(" ");

const sizes = new WeakMap<Schema, number>();

/** Whether the schema and all that it reaches come to at most `maxBytes`. Stops counting there. */
function partsFit(schema: Schema, table: SchemaTable, maxBytes: number): boolean {
  const parts = new Set([schema]);
  let bytes = 0;
  for (const part of parts) {
    bytes += cached(sizes, part, () => jsonBytes(part));
    if (bytes > maxBytes) return false;
    for (const name of directRefs(part)) parts.add(own(table, name) ?? {});
  }
  return true;
}
