// The validator reports why a value fits no branch of each union around it: dozens of errors for one slip.

import type { ErrorObject } from "ajv";
import { own } from "../../../../runtime/util/json.js";
import { listOf } from "../../../../runtime/util/text.js";
import type { Raw } from "../../../support/source/raw.js";
import { groupBy, unique } from "../../../support/util.js";

export interface Violation {
  path: string[];
  message: string;
}

const isUnion = ({ keyword }: ErrorObject): boolean => keyword === "oneOf" || keyword === "anyOf";
/** A key such as `in` that tells the branches apart. */
const isTag = ({ keyword, params }: ErrorObject): boolean => keyword === "enum" && params.allowedValues.length === 1;
const extraKey = ({ params }: ErrorObject): string | undefined =>
  params.additionalProperty ?? params.unevaluatedProperty;
const parentOf = (pointer: string): string => pointer.slice(0, pointer.lastIndexOf("/"));

const pathOf = (pointer: string): string[] =>
  pointer
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));

/** What is wrong with a document, once for each cause. `standard` is its name in the messages. */
export function violationsOf(errors: readonly ErrorObject[], document: Raw, standard: string): Violation[] {
  const unions = new Set(errors.filter(isUnion).map(({ instancePath }) => instancePath));
  const causes = withoutReferenceBranches(errors).filter((error) => !isUnion(error) && error.keyword !== "if");
  // An error belongs to the union that it is on, or whose key it is on.
  const byOwner = groupBy(causes, ({ instancePath }) =>
    unions.has(instancePath) || !unions.has(parentOf(instancePath)) ? instancePath : parentOf(instancePath),
  );
  const haveDeeperCause = new Set<string>();
  for (let pointer of byOwner.keys()) {
    while (pointer !== "") {
      pointer = parentOf(pointer);
      haveDeeperCause.add(pointer);
    }
  }

  const violations = [...byOwner].flatMap(([owner, all]): Violation[] => {
    const describe = (error: ErrorObject) => violationOf(error, document, standard);
    if (!unions.has(owner)) return all.flatMap(describe);
    if (haveDeeperCause.has(owner)) return [];
    const tags = all.filter(isTag).length;
    const others = all.filter((error) => !isTag(error) && !(error.keyword === "type" && error.instancePath === owner));
    // Among tagged branches, the cause is what most of them say.
    const alike = [...groupBy(others, (error) => `${error.instancePath} ${error.message} ${extraKey(error)}`).values()];
    const agreed = alike
      .filter(({ length }) => tags === 0 || length > Math.max(1, tags / 2))
      .flatMap(([one]) => one ?? []);
    const missing = unique(
      others.flatMap(({ params }) => (params.missingProperty ? `"${params.missingProperty}"` : [])),
    );
    if (agreed.length > 0 && (tags > 0 || missing.length < 2)) return agreed.flatMap(describe);
    const hint = missing.length > 0 ? ` Does it lack ${listOf(missing, "or")}?` : "";
    return [{ path: pathOf(owner), message: `This fits none of the forms that ${standard} allows here.${hint}` }];
  });
  return [...new Map(violations.map((one) => [JSON.stringify(one), one])).values()];
}

/** Nearly everything may be a reference instead. That branch begins by missing `$ref`, and ends with its union. */
function withoutReferenceBranches(errors: readonly ErrorObject[]): ErrorObject[] {
  let branchAt: string | undefined;
  return errors.filter((error) => {
    if (error.params.missingProperty === "$ref") branchAt = error.instancePath;
    else if (error.instancePath !== branchAt || extraKey(error) === undefined) branchAt = undefined;
    return branchAt === undefined;
  });
}

function violationOf(error: ErrorObject, document: Raw, standard: string): Violation[] {
  const { keyword, params } = error;
  const path = pathOf(error.instancePath);
  const key = extraKey(error);
  if (key !== undefined) return [{ path: [...path, key], message: `${standard} has no key "${key}" here.` }];
  if (keyword === "required") return [{ path, message: `${standard} requires "${params.missingProperty}" here.` }];

  // Reach reads YAML's `1.0` and long integers as text, to keep their spelling.
  const value = path.reduce<unknown>((node, step) => own(node as Raw, step), document);
  const number = typeof value === "string" ? Number(value) : Number.NaN;
  const isSpelledNumber =
    Math.abs(number) > Number.MAX_SAFE_INTEGER || (!Number.isNaN(number) && `${number}` !== value);
  if (keyword === "type" && /number|integer/.test(params.type) && isSpelledNumber) return [];

  const rule = keyword === "enum" ? `must be ${listOf(params.allowedValues.map(String), "or", 20)}` : error.message;
  const subject = /^\d*$/.test(path.at(-1) ?? "") ? "this" : `"${path.at(-1)}"`;
  return [{ path, message: `In ${standard}, ${subject} ${rule?.replace("NOT", "not")}.` }];
}
