import { distance } from "fastest-levenshtein";
import type {
  RawDocument,
  RawMediaType,
  RawOperation,
  RawParameter,
  RawPathItem,
  RawRequestBody,
} from "../../model/http/document.js";
import type { Spec } from "../../model/json-schema/spec.js";
import { type SpecFlaw, unlessBroken } from "../../support/faults.js";
import { list, type Raw, record } from "../../support/source/raw.js";
import { memoised } from "../../support/util.js";
import type { DeclaredOperation } from "./paths.js";

// The keys whose loss changes a request.
const ROOT: (keyof RawDocument)[] = ["servers", "security", "basePath", "schemes", "consumes", "securityDefinitions"];
const PATH_ITEM: (keyof RawPathItem)[] = ["parameters", "servers"];
const OPERATION: (keyof RawOperation)[] = [
  "parameters",
  "requestBody",
  "responses",
  "security",
  "servers",
  "consumes",
  "operationId",
];
const PARAMETER: (keyof RawParameter)[] = [
  "required",
  "schema",
  "content",
  "style",
  "explode",
  "collectionFormat",
  "allowReserved",
];
const BODY: (keyof RawRequestBody)[] = ["required", "content"];
const MEDIA_TYPE: (keyof RawMediaType)[] = ["schema", "encoding"];
const SCHEMA =
  `type properties required items enum allOf anyOf oneOf additionalProperties format pattern nullable readOnly
  minimum maximum minLength maxLength minItems maxItems`.split(/\s+/);

const letters = memoised((word: string): string => [...word].sort().join(""));

/** Stricter than a suggestion, since nothing else says that the key is wrong. */
function isMisspelling(key: string, known: string): boolean {
  if (Math.abs(key.length - known.length) > 2) return false;
  const [written, meant] = [key.toLowerCase(), known.toLowerCase()];
  return distance(written, meant) <= (meant.length >= 10 ? 2 : 1) || letters(written) === letters(meant);
}

export const isMisspeltInPath = (key: string): boolean => PATH_ITEM.some((known) => isMisspelling(key, known));

/** The keys that are a slip of the pen away from one that would shape these operations' requests. */
export function misspeltKeys(spec: Spec, operations: readonly DeclaredOperation[]): SpecFlaw[] {
  const flaws: SpecFlaw[] = [];
  const seenSchemas = new Set<Raw>();
  const follow = (node: unknown): Raw => unlessBroken(() => spec.follow(node)) ?? {};

  const check = (node: Raw, known: readonly string[], operation?: string): void => {
    for (const key of Object.keys(node)) {
      if (known.includes(key) || key.startsWith("x-")) continue;
      const meant = known.find((one) => node[one] === undefined && isMisspelling(key, one));
      if (!meant) continue;
      const message = `"${key}" is not a key of OpenAPI, so it is ignored. Did you mean "${meant}"?`;
      flaws.push({ at: spec.locate(node, key), message, operation });
    }
  };

  check(spec.root, ROOT);
  for (const { raw, pathItem, parameters, label } of operations) {
    const body = follow(raw.requestBody);
    const mediaTypes = [body, ...parameters].flatMap(({ content }) => Object.values(record(content)).map(follow));
    check(pathItem, PATH_ITEM, label.operation);
    check(raw, OPERATION, label.operation);
    check(body, BODY, label.operation);
    for (const parameter of parameters) check(parameter, PARAMETER, label.operation);
    for (const mediaType of mediaTypes) check(mediaType, MEDIA_TYPE, label.operation);

    const schemas: unknown[] = [...parameters, ...mediaTypes].map(({ schema }) => schema);
    for (const node of schemas) {
      const schema = record(node);
      if (seenSchemas.has(schema)) continue;
      seenSchemas.add(schema);
      check(schema, SCHEMA, label.operation);
      const { $ref, properties, items, allOf, anyOf, oneOf, additionalProperties } = schema;
      const target = typeof $ref === "string" && unlessBroken(() => spec.target(schema, $ref).node);
      const parts = [Object.values(record(properties)), [target, items, additionalProperties], allOf, anyOf, oneOf];
      for (const part of parts.flatMap(list)) if (part) schemas.push(part);
    }
  }
  return flaws;
}
