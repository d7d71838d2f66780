import { type GraphQLNamedType, type GraphQLSchema, getNamedType, isLeafType, isRequiredArgument } from "graphql";
import type { Payload } from "../../../runtime/contract/bindings/graphql.js";
import type { ResultShape } from "../../../runtime/contract/index.js";
import { parsePath } from "../../../runtime/util/path.js";
import { cached } from "../../../runtime/util/values.js";
import { compareText } from "../../support/util.js";
import { type Field, fieldList, fieldsOf, isConnection, isWrapper } from "./conventions.js";

/**
 * How much of a type to select unasked. A `result` looks through connections and payloads, `fields` are a thing's own
 * scalars, and a `summary` is the few that identify it.
 */
export type Breadth = "summary" | "fields" | "result";

/** What to select of a value. */
export interface SelectionPlan {
  breadth?: Breadth;
  fields: Map<string, SelectionPlan>;
  /** Members of a union whose own fields are wanted, whatever else is. */
  members?: readonly string[];
}

const BREADTHS: readonly (Breadth | undefined)[] = [undefined, "summary", "fields", "result"];
const MOST_SCALARS = { summary: 6, fields: 24 };
/** How many of the objects inside a wrapper are selected. */
const MOST_CARRIED = 6;

export const selectionPlan = (breadth?: Breadth, fields: Record<string, SelectionPlan> = {}): SelectionPlan => ({
  breadth,
  fields: new Map(Object.entries(fields)),
});

export function mergePlans(a: SelectionPlan, b: SelectionPlan | undefined): SelectionPlan {
  if (!b) return a;
  const fields = new Map(b.fields);
  for (const [name, inner] of a.fields) fields.set(name, mergePlans(inner, b.fields.get(name)));
  const breadth = BREADTHS.indexOf(a.breadth) > BREADTHS.indexOf(b.breadth) ? a.breadth : b.breadth;
  return { breadth, fields, members: a.members ?? b.members };
}

/** Adds a path to a plan, and with a shape, the paths below it. */
export function addPath(root: SelectionPlan, path: string, shape?: ResultShape): void {
  const names = parsePath(path).filter((step) => typeof step === "string");
  const end = names.reduce((at, name) => cached(at.fields, name, selectionPlan), root);
  if (shape) addShape(end, shape);
  else end.breadth = "result";
}

export function addShape(root: SelectionPlan, shape: ResultShape): void {
  for (const entry of Object.values(shape)) {
    if (typeof entry === "string") addPath(root, entry);
    else addPath(root, entry.path, entry.fields);
  }
}

/** What tells whether a mutation failed, and why. */
export function verdictPlan({ errors = [], success, error_types }: Payload): SelectionPlan {
  const names = [...errors, ...(success ? [success, "message"] : [])];
  return { fields: new Map(names.map((name) => [name, selectionPlan("result")])), members: error_types };
}

/** Fields by how much they tell, best first. Any other comes before the last of these. */
const RANKS = [
  /^id$/,
  /^(identifier|key|name|title|subject|slug|number|login|email|code|message|field|status|state|type|kind|success|ok)$/i,
  /^(description|body|text|content|url|amount|currency|price|total|count|(created|updated)_?(at)?)$|^(first|last|full|display|user)_?name$/i,
  /html|json|data$|^meta|^(node_?id|client_?mutation_?id)$|sort_?order|sync_?id$/i,
];

const OTHER = RANKS.length - 1;
const ranks = new WeakMap<Field, number>();

const rankOf = (field: Field): number =>
  cached(ranks, field, () => {
    const rank = RANKS.findIndex((pattern) => pattern.test(field.name));
    const isBulky = rank === OTHER || (rank === -1 && /json|html/i.test(getNamedType(field.type).name));
    if (isBulky) return OTHER + 1;
    return rank === -1 ? OTHER : rank;
  });

/** An order that does not depend on the schema's. A short name tends to be the more basic one. */
export const byRank = (a: Field, b: Field): number =>
  rankOf(a) - rankOf(b) || a.name.length - b.name.length || compareText(a.name, b.name);

/** Servers refuse or hide what they mark as not for the public. */
const PRIVATE = /^\W{0,3}(internal|alpha)[\]:]|requires? (one of )?(the following )?permissions?/i;

/** The fields of an object or interface type that are selected unasked. */
export function defaultPlan(schema: GraphQLSchema, type: GraphQLNamedType, breadth: Breadth): SelectionPlan {
  if (breadth === "result" && isConnection(type)) {
    const items = fieldsOf(type).nodes
      ? selectionPlan(undefined, { nodes: selectionPlan("fields") })
      : selectionPlan(undefined, { edges: selectionPlan(undefined, { node: selectionPlan("fields") }) });
    const pageInfo = selectionPlan(undefined, { hasNextPage: selectionPlan(), endCursor: selectionPlan() });
    return mergePlans(items, selectionPlan(undefined, { pageInfo, totalCount: selectionPlan() }));
  }
  const callable = fieldList(type).filter(
    (field) => !field.args.some(isRequiredArgument) && field.name !== "clientMutationId",
  );
  const open = callable.filter((field) => !field.deprecationReason && !PRIVATE.test(field.description ?? ""));
  const fields = (open.length > 0 ? open : callable).sort(byRank);
  const scalars = fields.filter((field) => isLeafType(getNamedType(field.type)));
  const chosen = scalars.slice(0, MOST_SCALARS[breadth === "summary" ? breadth : "fields"]);
  const result = selectionPlan(undefined, Object.fromEntries(chosen.map(({ name }) => [name, selectionPlan()])));
  const looksInside = breadth === "result" ? isWrapper(type) : breadth === "fields" && scalars.length === 0;
  if (!looksInside) return result;

  const objects = fields.filter((field) => {
    const inner = getNamedType(field.type);
    const isRoot = inner === schema.getQueryType() || inner === schema.getMutationType();
    const isEdge = fieldsOf(inner).cursor && fieldsOf(inner).node && !/^edges$/.test(field.name);
    return !isLeafType(inner) && !isRoot && !isEdge && !isConnection(inner);
  });
  const isAlwaysWanted = ({ name }: Field): boolean => /errors?$|^pageInfo$/i.test(name);
  const carried = objects.filter((field) => !isAlwaysWanted(field)).slice(0, MOST_CARRIED);
  for (const field of objects) {
    const isMany = breadth !== "result" || (carried.includes(field) && carried.length > 3);
    if (carried.includes(field) || isAlwaysWanted(field))
      result.fields.set(field.name, selectionPlan(isMany ? "summary" : "fields"));
  }
  return result;
}
