import { type Schema, typesOf } from "../../../runtime/contract/schema/schema.js";
import { own } from "../../../runtime/util/json.js";
import { defined } from "../../support/util.js";
import type { FlatBody } from "./body.js";

/** Undefined where the body must stay one argument. */
export function flatten(schema: Schema): FlatBody | undefined {
  const { properties, additionalProperties, patternProperties } = schema;
  const isObject = typesOf(schema).every((type) => type === "object" || type === "null");
  if (!isObject || schema.allOf || !(properties ?? additionalProperties === false)) return undefined;

  // A union that only says which fields are needed leaves the body flat.
  const branches = schema.oneOf ?? schema.anyOf;
  const onlyRequires = (branch: Schema): boolean =>
    Object.keys(branch).every((key) => /^(required|description|type)$/.test(key)) &&
    (branch.required ?? []).every((name) => own(properties, name));
  if (branches && !(properties && branches.every(onlyRequires))) return undefined;
  const sets = branches?.map((branch) => branch.required ?? []);

  const required = schema.required ?? [];
  const undeclared = required.filter((name) => !own(properties, name));
  const further = typeof additionalProperties === "object" ? additionalProperties : {};
  return {
    fields: { ...properties, ...Object.fromEntries(undeclared.map((name) => [name, further])) },
    required,
    options: sets?.every((set) => set.length > 0) ? { sets, exclusive: schema.oneOf !== undefined } : undefined,
    extra:
      additionalProperties || patternProperties
        ? defined<Schema>({
            type: "object",
            description: "Further fields of the request body.",
            additionalProperties,
            patternProperties,
          })
        : undefined,
  };
}
