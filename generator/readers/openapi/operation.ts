import { isDeepStrictEqual } from "node:util";
import type { HttpBinding } from "../../../runtime/contract/bindings/http.js";
import { readBody } from "../../model/http/body.js";
import type { RawParameter, RawRequestBody } from "../../model/http/document.js";
import { pathPrefix } from "../../model/http/endpoint.js";
import type { Parameter } from "../../model/http/input.js";
import { buildInput } from "../../model/http/input.js";
import type { Spec } from "../../model/json-schema/spec.js";
import type { SchemaTableBuilder } from "../../model/json-schema/table.js";
import { isAscii } from "../../model/naming/words.js";
import { inferPaging } from "../../model/paging.js";
import { flag } from "../../support/source/raw.js";
import { defined } from "../../support/util.js";
import type { Operation, ReadContext } from "../reader.js";
import { demandedAccept, isArgument } from "./parameters.js";
import type { DeclaredOperation } from "./paths.js";
import { type Result, readResponses } from "./responses.js";
import { readRoute } from "./route.js";
import type { Security } from "./security.js";
import type { Servers } from "./servers.js";
import { upgradeBody } from "./swagger2.js";
import type { WordedOperation } from "./wording.js";

/** What all operations of a spec share. */
export interface Reading extends Pick<ReadContext, "lockedTool"> {
  spec: Spec;
  schemas: SchemaTableBuilder;
  security: Security;
  servers: Servers;
  /** Reads each parameter once, however many operations share it. */
  parameter(raw: RawParameter): Parameter;
}

const IDEMPOTENCY_HEADER = /^(x-)?idempotency-key$/i;

function requestBodyOf({ method, raw, parameters }: DeclaredOperation, spec: Spec): RawRequestBody | undefined {
  const body = spec.version === "2.0" ? upgradeBody(parameters, raw, spec) : spec.follow(raw.requestBody);
  // OpenAPI 3.0 ignores a body on GET and DELETE, but real APIs need those that they require, and DELETE's.
  const isIgnored = method === "HEAD" || (method === "GET" && spec.version === "3.0" && !flag(body?.required));
  return isIgnored ? undefined : body;
}

type Request = ReturnType<typeof readRequest>;

const hintOf = ({ names }: WordedOperation): string => names[0]?.join(" ") ?? "";

/** Throws a SpecFault. */
export function readRequest(worded: WordedOperation, reading: Reading) {
  const { declared, effect } = worded;
  const { spec, schemas, security } = reading;
  const route = readRoute(declared.path, declared.parameters);
  const auth = security.choices(declared.raw.security, route.parameters);
  const keyHeader = route.parameters.find(
    (one) => effect !== "read" && one.in === "header" && IDEMPOTENCY_HEADER.test(String(one.name)),
  );
  const parameters = route.parameters
    .filter((one) => isArgument(one) && one !== keyHeader && !security.isCredential(one, auth))
    .map(reading.parameter);
  const locked = reading.lockedTool(declared.label.operation)?.binding;
  const lockedType = locked?.protocol === "http" ? locked.body?.content_type : undefined;
  const rawBody = requestBodyOf(declared, spec);
  const body = rawBody && readBody(rawBody, `${hintOf(worded)} body`, spec, schemas, lockedType);
  return { worded, auth, path: route.path, keyHeader, built: buildInput(parameters, body) };
}

/** Throws a SpecFault. */
export const readReply = ({ worded }: Request, { spec, schemas }: Reading): Result =>
  readResponses(worded.declared.raw, `${hintOf(worded)} reply`, spec, schemas);

export function operationOf(request: Request, { output, accept }: Result, reading: Reading): Operation {
  const { declared, names, moreNames, effect, description, details } = request.worded;
  const { method, raw, pathItem, label } = declared;
  const { auth, path, keyHeader } = request;
  const { input, choices, sources, wire } = request.built;
  const { schemas, security, servers } = reading;
  const server = servers.own(raw, pathItem);
  return {
    names,
    moreNames,
    operation: label.operation,
    operation_id: label.operation_id,
    tags: label.tags,
    group: label.tags?.find(isAscii) ?? pathPrefix(declared.path),
    sources,
    server,
    tool: defined({
      description,
      details,
      deprecated: flag(raw.deprecated) || undefined,
      effect,
      input,
      output,
      choices,
      paging: effect === "read" ? inferPaging(input, output, schemas.table) : undefined,
      repeatable: method === "PUT" || method === "DELETE" || undefined,
      idempotency: keyHeader && { header: String(keyHeader.name) },
      auth: auth === security.auth || isDeepStrictEqual(auth, security.auth) ? undefined : auth,
      scopes: security.scopes(declared.raw.security),
      binding: defined<HttpBinding>({
        protocol: "http",
        method,
        path,
        server: server?.url,
        parameters: wire.parameters,
        body: wire.body,
        accept: demandedAccept(declared.parameters) ?? accept,
      }),
    }),
  };
}
