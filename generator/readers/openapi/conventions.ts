// What particular vendors and frameworks mean by their specs, beyond what OpenAPI can say.

import { RESULT_HEADERS } from "../../../runtime/contract/bindings/http.js";
import type { Paging } from "../../../runtime/contract/index.js";
import { own } from "../../../runtime/util/json.js";
import { formatPath } from "../../../runtime/util/path.js";
import type { RawOperation, RawParameter } from "../../model/http/document.js";
import type { Parameter } from "../../model/http/input.js";
import type { Spec } from "../../model/json-schema/spec.js";
import { sentences } from "../../model/prose.js";
import { flag, list, type Raw, record, text } from "../../support/source/raw.js";
import { defined, unique } from "../../support/util.js";
import type { DeclaredOperation } from "./paths.js";
import type { Route } from "./route.js";

/** Where a parameter is used. */
interface Use {
  raw: RawParameter;
  route: Route;
  traits: Traits;
}

type Rule = (parameter: Parameter, use: Use) => Parameter | undefined;

/** What holds for a spec as a whole. */
export type Traits = ReturnType<typeof traitsOf>;

export function traitsOf(spec: Spec, operations: readonly DeclaredOperation[]) {
  const { root } = spec;
  const hosts = [root.host, ...list(root.servers).map((server) => record(server).url)];
  const shared = Object.keys({ ...record(root.parameters), ...record(record(root.components).parameters) });
  const about = [record(root.info).title, record(root.info).description, record(root.externalDocs).url];
  return {
    isGoogle: hosts.some((host) => /\.googleapis\.com\b/.test(text(host) ?? "")),
    isGrpcGateway: Object.keys(spec.schemas).some((name) => /^(google)?(rpcStatus|protobufAny)$/.test(name)),
    isPostgrest: shared.some((name) => name.startsWith("rowFilter.")) || /postgrest/i.test(about.join(" ")),
    takesIfMatch: operations.some(({ parameters }) =>
      parameters.some((one) => one.in === "header" && /^if-match$/i.test(String(one.name))),
    ),
  };
}

const extension = (owner: object, key: string): unknown => own(owner as Raw, key);

const withSlashes = (parameter: Parameter, pattern?: string): Parameter => ({
  ...parameter,
  schema: pattern === undefined ? parameter.schema : { ...parameter.schema, pattern },
  wire: { ...parameter.wire, slashes: true },
});

/** Azure marks a value that is a part of a URL already, such as a scope. */
const azureUnencoded: Rule = (parameter, { raw }) =>
  flag(extension(raw, "x-ms-skip-url-encoding"))
    ? withSlashes({ ...parameter, wire: { ...parameter.wire, allow_reserved: true } })
    : undefined;

/** The path itself says so: `{+name}` and `{name=shelves/*}` at Google, `{proxy+}` at AWS, `{*path}` elsewhere. */
const spanningPlaceholder: Rule = (parameter, { route }) => {
  const segments = route.spanning.get(parameter.name);
  if (segments === undefined) return undefined;
  const pattern = segments.replace(/\*\*?|[^\w/-]/g, (part) => ({ "*": "[^/]+", "**": ".+" })[part] ?? `[${part}]`);
  return withSlashes(parameter, segments === "**" ? undefined : `^${pattern}$`);
};

const SEGMENT = String.raw`(?:[\w-]+|\[\^/\][+*]|\.[+*])`;
/** After a collection's name, an id may have a pattern of its own. */
const COLLECTION = String.raw`[a-z]\w*s/(?:\[[\w.-]+\](?:[+*]|\{[\d,]+\})?)+`;
const SEGMENTS_PATTERN = new RegExp(`^(?:${COLLECTION}|${SEGMENT})(?:/(?:${COLLECTION}|${SEGMENT}))*$`);
const RESOURCE_ARGUMENT = /(?:^|\.)(?:name|parent|resource)(?:_\d+)?$/;

/** grpc-gateway turns `{name=shelves/*}` into a pattern. Unanchored, it would let a value reach the routes below. */
const gatewayPattern: Rule = (parameter, { traits }) => {
  const pattern = parameter.schema.pattern?.replace(/^\^|\$$/g, "").replaceAll("\\/", "/") ?? "";
  if (SEGMENTS_PATTERN.test(pattern) && /\/(?!\])/.test(pattern)) return withSlashes(parameter, `^${pattern}$`);
  const isGateway = traits.isGrpcGateway || RESOURCE_ARGUMENT.test(parameter.name);
  return pattern === ".+" && isGateway ? withSlashes(parameter) : undefined;
};

/** Google's specs lose the `+` of `/v1/{+name}`. What is left is a placeholder right after the version, or a format in prose. */
const googleResourceName: Rule = (parameter, { route, traits }) => {
  const before = route.path.slice(0, route.path.indexOf(`{${parameter.name}}`));
  if (!/\/v\d\w*\/$/.test(before)) return undefined;
  const hasFormat = /\b[a-z]\w+s\/[{*[<]/.test(parameter.schema.description ?? "");
  const isName = RESOURCE_ARGUMENT.test(parameter.name);
  return (traits.isGoogle ? !/id$/i.test(parameter.name) || hasFormat : isName && hasFormat)
    ? withSlashes(parameter)
    : undefined;
};

/** OData writes a key as a literal: `/Categories(name='{name}')`. */
const odataLiteral: Rule = (parameter, { route }) =>
  route.path.includes(`'{${parameter.name}}'`)
    ? { ...parameter, wire: { ...parameter.wire, quoted: true } }
    : undefined;

const POSTGREST_OWN = /^(select|order|limit|offset|on_conflict|columns|and|or)$/;

/** PostgREST gives a filter its column's type, though its value begins with an operator. */
const postgrestFilter: Rule = (parameter, { route, traits }) => {
  if (!traits.isPostgrest || route.path.includes("/rpc/") || POSTGREST_OWN.test(parameter.name)) return undefined;
  const description = sentences(parameter.schema.description, "A filter, such as eq.VALUE or in.(A,B)");
  return { ...parameter, schema: defined({ type: "string", description }) };
};

const RULES: Readonly<Record<string, readonly Rule[]>> = {
  path: [odataLiteral, azureUnencoded, spanningPlaceholder, gatewayPattern, googleResourceName],
  query: [postgrestFilter],
};

/** The parameter as the first rule that knows it reads it. */
export function byConvention(parameter: Parameter, use: Use): Parameter {
  for (const rule of RULES[parameter.wire.in] ?? []) {
    const changed = rule(parameter, use);
    if (changed) return changed;
  }
  return parameter;
}

/** Azure names the field that holds the next page's link. */
export function azurePaging(operation: RawOperation): Paging | undefined {
  const name = text(record(extension(operation, "x-ms-pageable")).nextLinkName);
  return name ? { next: formatPath([name]) } : undefined;
}

const POINTS_ON =
  /-location$|^(azure-asyncoperation|odata-entityid|retry-after|upload-offset)$|next-(page|cursor|token)|continuation/;
/** An id of the request itself is for support, and one of what it made is for the next call. */
const NAMES_RESULT = /^(?!.*(request|correlation|trace|span|transaction|activity|tracking|debug|session)).*-id$/;

/** The reply's headers that a next call needs, where they are more than the usual ones. */
export function neededHeaders(declared: readonly string[], method: string, traits: Traits): string[] | undefined {
  const isNeeded = (name: string): boolean => POINTS_ON.test(name) || (method === "POST" && NAMES_RESULT.test(name));
  const hasVersion = traits.takesIfMatch && method !== "DELETE";
  const more = [...declared.filter(isNeeded), ...(hasVersion ? ["etag"] : [])];
  const all = unique([...RESULT_HEADERS, ...more]);
  return all.length > RESULT_HEADERS.length ? all : undefined;
}
