import type { XmlField, XmlType } from "../../../runtime/contract/bindings/soap.js";
import type { SpecFault } from "../../support/faults.js";
import { MAX_NESTING } from "../../support/limits.js";
import { claim, defined, grouped, unique } from "../../support/util.js";
import type { Part } from "./part.js";
import type { Simple } from "./simple.js";

/** Groups that refer to groups can multiply. */
export const MAX_PARTS_PER_TYPE = 10_000;

/** A field, with what its JSON Schema needs beside its place on the wire. */
export interface Field {
  wire: XmlField;
  simple?: Simple;
  description: string;
  min: number;
  max: number;
  nillable?: boolean;
}

export interface Complex {
  fields: Field[];
  choices: string[][][];
  variants?: XmlType["variants"];
  description: string;
  isAbstract?: boolean;
  /** Why it could not be read. */
  fault?: SpecFault;
}

/** Where a particle (an element, or a group of them) stands in the type that is being read. */
export interface Within {
  type: Complex;
  keys: Set<string>;
  owner: string;
  isOptional: boolean;
  /** The fields of a choice's earlier options, which a namesake in this one shares. */
  rivals: readonly Field[];
  /** The position after the last field that this option shared. */
  cursor?: { at: number };
  depth: number;
  budget: { left: number };
}

/** Throws a SpecFault past the limits. */
export function deeper(part: Part, within: Within): Within {
  if (within.depth > MAX_NESTING || --within.budget.left < 0) {
    const limit = grouped(MAX_PARTS_PER_TYPE);
    throw part.fault(`This type contains itself, or has more than ${limit} parts once its groups are filled in.`);
  }
  return { ...within, depth: within.depth + 1 };
}

/** Gives the key that the field got, as `addElement` and `addChoice` do. */
export function addField(field: Field, { type, keys }: Within): string {
  const name = field.wire.name ?? field.wire.key;
  const key = claim(keys, name, "_");
  const isNamed = key !== name && field.wire.place !== "text" && field.wire.place !== "group";
  const wire = { ...field.wire, key, name: isNamed ? name : undefined, list: field.max > 1 || undefined };
  type.fields.push({ ...field, wire: defined(wire) });
  return key;
}

export function dropFields({ type, keys }: Within, isDropped: (wire: XmlField) => boolean): void {
  for (const { wire } of type.fields) if (isDropped(wire)) keys.delete(wire.key);
  type.fields = type.fields.filter(({ wire }) => keys.has(wire.key));
}

export function addText(simple: Simple, min: number, within: Within): void {
  addField(
    { wire: { key: "value", place: "text", type: simple.scalar }, simple, description: "", min, max: 1 },
    within,
  );
}

export function addElement(field: Field, within: Within): string {
  const { key, ns, type } = field.wire;
  const twin = within.rivals.find(
    ({ wire, max }) => (wire.name ?? wire.key) === key && wire.ns === ns && wire.type === type && max === field.max,
  );
  // Sharing a key is right only where that keeps this option's elements in order.
  const { fields } = within.type;
  if (twin && fields.at(-1) === within.rivals.at(-1) && fields.indexOf(twin) >= (within.cursor?.at ?? 0)) {
    if (within.cursor) within.cursor.at = fields.indexOf(twin) + 1;
    return twin.wire.key;
  }
  return addField({ ...field, min: within.isOptional ? 0 : field.min }, within);
}

export function addChoice<T>(
  options: readonly T[],
  within: Within,
  add: (option: T, at: Within) => string[],
): string[] {
  const { type } = within;
  const start = type.fields.length;
  const keys = options.map((option) =>
    add(option, { ...within, isOptional: true, rivals: type.fields.slice(start), cursor: { at: 0 } }),
  );
  type.choices.push(keys);
  return unique(keys.flat());
}
