import type { RawRequestBody } from "../../model/http/document.js";
import type { Spec } from "../../model/json-schema/spec.js";
import { flag } from "../../support/source/raw.js";
import type { DeclaredOperation } from "./paths.js";
import { upgradeBody } from "./swagger2.js";

export function requestBodyOf({ method, raw, parameters }: DeclaredOperation, spec: Spec): RawRequestBody | undefined {
  const body = spec.version === "2.0" ? upgradeBody(parameters, raw, spec) : spec.follow(raw.requestBody);
  // OpenAPI 3.0 ignores a body on GET and DELETE, but real APIs need those that they require, and DELETE's.
  const isIgnored = method === "HEAD" || (method === "GET" && spec.version === "3.0" && !flag(body?.required));
  return isIgnored ? undefined : body;
}
