import { isRecord } from "../../../runtime/util/json.js";
import { didYouMean } from "../../../runtime/util/suggest.js";
import type { RawOperation, RawParameter, RawPathItem } from "../../model/http/document.js";
import type { Endpoint } from "../../model/http/endpoint.js";
import type { Spec } from "../../model/json-schema/spec.js";
import { record, text, texts } from "../../support/source/raw.js";
import { compareText, defined, unlessEmpty } from "../../support/util.js";
import type { OperationLabel, ReadContext } from "../reader.js";
import { isMisspeltInPath } from "./misspelt.js";
import { declaredParameters } from "./parameters.js";

export interface DeclaredOperation extends Endpoint {
  label: OperationLabel;
  pathItem: RawPathItem;
  raw: RawOperation;
  /** Its own and its path's. */
  parameters: readonly RawParameter[];
}

const METHODS = ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];
const PATH_ITEM_KEY = /^(summary|description|servers|parameters|additionalOperations|x-.*)$/;

/** Runs a step for one operation. If the spec is at fault there, the others go on. */
export type Guard = <T>(label: OperationLabel, step: () => T) => T | undefined;

/** Every operation of the spec, by path and then by method. */
export function declaredOperations(spec: Spec, guard: Guard, context: ReadContext): DeclaredOperation[] {
  const { root } = spec;
  if (!isRecord(root.paths) && !(root.paths === undefined && root.webhooks)) {
    const message = 'The spec needs "paths": a map from each path to its operations. Is the file complete?';
    throw spec.fault(message, root, "paths");
  }
  const paths = spec.follow(root.paths);
  return Object.keys(paths)
    .filter((path) => !path.startsWith("x-"))
    .sort(compareText)
    .flatMap((path) => {
      const pathItem = guard({ operation: `* ${path}` }, () => {
        if (isRecord(paths[path] ?? {})) return spec.follow(paths[path]);
        throw spec.fault("A path must be a map from methods to operations.", paths, path);
      });
      if (!pathItem) return [];
      return methodsOf(pathItem, spec, context).flatMap(({ method, value, key }) => {
        const operation = `${method} ${path}`;
        const raw = guard<RawOperation>({ operation }, () => {
          if (isRecord(value) && /^[\w-]+$/.test(method)) return spec.follow(value);
          throw spec.fault("An operation must be a map, under the name of an HTTP method.", pathItem, key);
        });
        if (!raw) return [];
        const operationId = text(raw.operationId) || undefined;
        const label = defined({ operation, operation_id: operationId, tags: unlessEmpty(texts(raw.tags)) });
        const parameters = guard(label, () => declaredParameters([pathItem, raw], spec));
        return parameters ? [{ method, path, operationId, label, pathItem, raw, parameters }] : [];
      });
    });
}

/** What a path item has for each method, and the key that it lies under. */
function methodsOf(
  pathItem: RawPathItem,
  spec: Spec,
  context: ReadContext,
): { method: string; value: unknown; key: string }[] {
  const found = [];
  for (const [key, value] of Object.entries(pathItem)) {
    if (METHODS.includes(key.toLowerCase())) found.push({ method: key.toUpperCase(), value, key });
    else if (!PATH_ITEM_KEY.test(key) && !isMisspeltInPath(key)) {
      const message = `"${key}" is not a method, so it is ignored.${didYouMean(key, METHODS)}`;
      context.warn({ at: spec.locate(pathItem, key), message });
    }
  }
  for (const [method, value] of Object.entries(record(pathItem.additionalOperations)))
    found.push({ method, value, key: "additionalOperations" });
  return found.sort((a, b) => compareText(a.method, b.method));
}
