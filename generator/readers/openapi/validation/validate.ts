import SwaggerParser from "@apidevtools/swagger-parser";
import type { ErrorObject } from "ajv";
import type { OpenAPI } from "openapi-types";
import { isRecord, mapValues, own } from "../../../../runtime/util/json.js";
import type { Spec } from "../../../model/json-schema/spec.js";
import { type SpecFlaw, unlessBroken } from "../../../support/faults.js";
import { MAX_NESTING } from "../../../support/limits.js";
import { type Raw, record } from "../../../support/source/raw.js";
import { violationsOf } from "./violations.js";

/** swagger-parser refuses other spellings of a version, and has no schema for 3.2. */
const VERSIONS: Partial<Record<Spec["version"], Raw>> = {
  "2.0": { swagger: "2.0" },
  "3.0": { openapi: "3.0.3" },
  "3.1": { openapi: "3.1.0" },
};

/** It follows no reference, so it opens no file and no URL, and sees each part of the spec once. */
const OPTIONS = {
  resolve: { external: false, file: false, http: false },
  dereference: { excludedPathMatcher: () => true },
  validate: { spec: false },
} as const;

/** Where the spec breaks the standard's own JSON Schema. */
export async function validate(spec: Spec): Promise<SpecFlaw[]> {
  const version = VERSIONS[spec.version];
  if (!version) return [];
  const { copy, originals } = inOneDocument(spec);
  // It would stop at a version that is a number, as `version: 2` is in YAML.
  const info = record(copy.info);
  if (typeof info.version === "number") info.version = String(info.version);
  // Its schema of 3.1 knows `bearer` only in lower case, though HTTP takes any.
  for (const scheme of Object.values(record(record(copy.components).securitySchemes)).map(record))
    if (typeof scheme.scheme === "string") scheme.scheme = scheme.scheme.toLowerCase();
  Object.assign(copy, version, { paths: copy.paths ?? {} });

  const errors = await SwaggerParser.validate(copy as OpenAPI.Document, OPTIONS).then(
    () => [],
    (error: Error & { details?: ErrorObject[] }) => error.details ?? Promise.reject(error),
  );
  const standard = `${spec.version === "2.0" ? "Swagger" : "OpenAPI"} ${spec.version}`;
  return violationsOf(errors, copy, standard).map(({ path, message }) => {
    const parent = path.slice(0, -1).reduce<unknown>((node, key) => own(node as Raw, key), copy);
    const [section, route, method = ""] = path;
    const isInOperation = section === "paths" && path.length > 2 && !/^(parameters|servers)$/.test(method);
    return {
      at: spec.locate(originals.get(parent), ...path.slice(-1)),
      message,
      operation: isInOperation ? `${method.toUpperCase()} ${route}` : undefined,
    };
  });
}

/** A copy of the spec, with each part of its other files in the place of the first reference to it. */
function inOneDocument(spec: Spec): { copy: Raw; originals: Map<unknown, unknown> } {
  const originals = new Map<unknown, unknown>();
  const inlined = new Set<unknown>();
  const copyOf = (node: unknown, depth: number): unknown => {
    if (typeof node !== "object" || node === null) return node;
    const { $ref } = record(node);
    const target = typeof $ref === "string" ? unlessBroken(() => spec.target(record(node), $ref)) : undefined;
    if (target && target.file !== spec.document.file && !inlined.has(target.node) && depth < MAX_NESTING) {
      inlined.add(target.node);
      return copyOf(target.node, depth + 1);
    }
    const inner = (child: unknown): unknown => copyOf(child, depth + 1);
    const copy = isRecord(node) ? mapValues(node, inner) : (node as unknown[]).map(inner);
    originals.set(copy, node);
    return copy;
  };
  return { copy: record(copyOf(spec.root, 0)), originals };
}
