import { isDeepStrictEqual } from "node:util";
import type { HttpBinding } from "../../../runtime/contract/bindings/http.js";
import { readBody } from "../../model/http/body.js";
import type { RawParameter } from "../../model/http/document.js";
import { pathPrefix } from "../../model/http/endpoint.js";
import type { Parameter } from "../../model/http/input.js";
import { buildInput } from "../../model/http/input.js";
import { chooseRequestType, rivalTypes } from "../../model/http/request-type.js";
import type { Spec } from "../../model/json-schema/spec.js";
import type { SchemaTableBuilder } from "../../model/json-schema/table.js";
import { isAscii } from "../../model/naming/words.js";
import { inferHttpPaging, linkHeaderPaging } from "../../model/paging.js";
import { flag, record } from "../../support/source/raw.js";
import { defined } from "../../support/util.js";
import type { Operation, ReadContext } from "../reader.js";
import { azurePaging, byConvention, neededHeaders, type Traits } from "./conventions.js";
import { keyFields } from "./implied-keys.js";
import { demandedAccept, isArgument } from "./parameters.js";
import { requestBodyOf } from "./request-body.js";
import { type Result, readResponses } from "./responses.js";
import { readRoute } from "./route.js";
import type { Security } from "./security.js";
import type { Servers } from "./servers.js";
import type { WordedOperation } from "./wording.js";

/** What all operations of a spec share. */
export interface Reading extends Pick<ReadContext, "lockedTool"> {
  spec: Spec;
  schemas: SchemaTableBuilder;
  security: Security;
  servers: Servers;
  traits: Traits;
  /** Reads each parameter once, however many operations share it. */
  parameter(raw: RawParameter): Parameter;
}

const IDEMPOTENCY_HEADER = /^(x-)?idempotency-key$/i;

type Request = ReturnType<typeof readRequest>;

const hintOf = ({ names }: WordedOperation): string => names[0]?.join(" ") ?? "";

/** Throws a SpecFault. */
export function readRequest(worded: WordedOperation, reading: Reading, mediaType?: string) {
  const { declared, effect } = worded;
  const { spec, schemas, security, traits } = reading;
  const route = readRoute(declared.path, declared.parameters);
  const auth = security.choices(declared.raw.security, route.parameters, () => keyFields(declared, spec));
  const keyHeader = route.parameters.find(
    (one) => effect !== "read" && one.in === "header" && IDEMPOTENCY_HEADER.test(String(one.name)),
  );
  const parameters = route.parameters
    .filter((one) => isArgument(one) && one !== keyHeader && !security.isCredential(one, auth))
    .map((raw) => byConvention(reading.parameter(raw), { raw, route, traits }));
  const locked = reading.lockedTool(declared.label.operation)?.binding;
  const lockedType = locked?.protocol === "http" ? locked.body?.content_type : undefined;
  const rawBody = requestBodyOf(declared, spec);
  const content = record(rawBody?.content);
  const sent = mediaType ?? chooseRequestType(content, spec, lockedType);
  const body = rawBody && readBody(rawBody, `${hintOf(worded)} body`, spec, schemas, sent);
  const requestTypes =
    sent === undefined ? undefined : { offered: Object.keys(content), sent, rivals: rivalTypes(content, sent, spec) };
  return { worded, auth, path: route.path, keyHeader, requestTypes, built: buildInput(parameters, body) };
}

/** Throws a SpecFault. */
export const readReply = ({ worded }: Request, { spec, schemas }: Reading, accepted?: readonly number[]): Result =>
  readResponses(worded.declared.raw, `${hintOf(worded)} reply`, spec, schemas, accepted);

export function operationOf(request: Request, { output, accept, headers }: Result, reading: Reading): Operation {
  const { declared, names, moreNames, effect, evidence, description, details } = request.worded;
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
    requestTypes: request.requestTypes,
    variant({ media_type, accept_status }) {
      const other = readRequest(request.worded, reading, media_type);
      const operation = operationOf(other, readReply(other, reading, accept_status), reading);
      const fault = schemas.finish()([operation.tool.input, operation.tool.output ?? {}]);
      if (fault) throw fault;
      return operation;
    },
    tool: defined({
      description,
      details,
      deprecated: flag(raw.deprecated) || undefined,
      effect,
      evidence,
      input,
      output,
      choices,
      paging:
        effect === "read"
          ? (azurePaging(raw) ??
            inferHttpPaging(input, wire.parameters, output, schemas.table) ??
            linkHeaderPaging(headers, wire.parameters))
          : undefined,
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
        result_headers: neededHeaders(headers, method, reading.traits),
      }),
    }),
  };
}
