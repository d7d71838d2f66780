import { isRecord } from "../../../runtime/util/json.js";
import type {
  RawDocument,
  RawMediaType,
  RawOperation,
  RawParameter,
  RawRequestBody,
  RawResponse,
  RawSecurityScheme,
  RawServer,
} from "../../model/http/document.js";
import { mediaKind } from "../../model/http/media.js";
import type { Spec } from "../../model/json-schema/spec.js";
import { flag, type Raw, record, text, texts } from "../../support/source/raw.js";

// Swagger 2.0 in OpenAPI 3's terms, so that the rest of the reader knows one dialect.

const DELIMITED = new Map([
  ["ssv", "spaceDelimited"],
  ["tsv", "tabDelimited"],
  ["pipes", "pipeDelimited"],
]);

function styleOf(parameter: RawParameter): RawParameter {
  if (parameter.type !== "array") return {};
  const format = text(parameter.collectionFormat) ?? "csv";
  const plain = parameter.in === "path" || parameter.in === "header" ? "simple" : "form";
  return { style: DELIMITED.get(format) ?? plain, explode: format === "multi" };
}

function mediaTypes(operation: RawOperation, key: "consumes" | "produces", spec: Spec): string[] {
  return texts(operation[key] ?? spec.root[key]);
}

const contentOf = (types: readonly string[], media: RawMediaType): Raw =>
  Object.fromEntries(types.map((type) => [type, media]));

export function upgradeParameter(parameter: RawParameter): RawParameter {
  return { ...styleOf(parameter), ...parameter, schema: parameter.schema ?? parameter };
}

export function upgradeBody(
  parameters: readonly RawParameter[],
  operation: RawOperation,
  spec: Spec,
): RawRequestBody | undefined {
  const consumes = mediaTypes(operation, "consumes", spec);
  const fields = parameters.filter((parameter) => parameter.in === "formData");
  const body = parameters.find((parameter) => parameter.in === "body");
  if (body) {
    const content = contentOf(consumes.length > 0 ? consumes : ["application/json"], { schema: body.schema });
    return { description: body.description, required: body.required, content };
  }
  if (fields.length === 0) return undefined;

  const kinds = consumes.map(mediaKind);
  const hasFile = fields.some((field) => field.type === "file" || record(field.items).type === "file");
  const multipart = hasFile || (kinds.includes("multipart") && !kinds.includes("form"));
  const byName = (change: (field: RawParameter) => Raw): Raw =>
    Object.fromEntries(fields.map((field) => [field.name, change(field)]));
  const media = {
    schema: {
      type: "object",
      properties: byName((field) => (isRecord(field.schema) ? { ...field, ...field.schema } : field)),
    },
    encoding: byName((field) => (record(field.items).type === "file" ? {} : styleOf(field))),
  };
  return {
    required: fields.some((field) => flag(field.required)),
    content: contentOf([multipart ? "multipart/form-data" : "application/x-www-form-urlencoded"], media),
  };
}

export function upgradeResponse(response: RawResponse, operation: RawOperation, spec: Spec): RawResponse {
  if (response.schema === undefined) return response;
  const produces = mediaTypes(operation, "produces", spec);
  return { content: contentOf(produces.length > 0 ? produces : ["*/*"], { schema: response.schema }) };
}

export function upgradeServers(root: RawDocument): RawServer[] {
  const path = `/${text(root.basePath) ?? ""}`.replace(/^\/+/, "/");
  const host = text(root.host)?.replace(/\/$/, "");
  if (!host) return [{ url: path }];
  const schemes = texts(root.schemes);
  const scheme = schemes.includes("http") && !schemes.includes("https") ? "http" : "https";
  return [{ url: `${host.includes("://") ? "" : `${scheme}://`}${host}${path}` }];
}

export function upgradeScheme(scheme: RawSecurityScheme): RawSecurityScheme {
  if (scheme.type === "basic") return { type: "http", scheme: "basic" };
  if (scheme.flow === "accessCode") return { ...scheme, flows: { authorizationCode: scheme } };
  return scheme.flow === "application" ? { ...scheme, flows: { clientCredentials: scheme } } : scheme;
}
