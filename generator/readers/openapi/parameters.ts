import type { Encoding, ParameterLocation } from "../../../runtime/contract/bindings/http.js";
import { typesOf } from "../../../runtime/contract/schema/schema.js";
import { FRAMING_HEADERS } from "../../../runtime/net/headers.js";
import { isRecord } from "../../../runtime/util/json.js";
import type { RawMediaType, RawOperation, RawParameter, RawPathItem } from "../../model/http/document.js";
import { readEncoding } from "../../model/http/encoding.js";
import type { Parameter } from "../../model/http/input.js";
import { byPreference, mediaKind } from "../../model/http/media.js";
import { dropContradictions } from "../../model/json-schema/contradictions.js";
import { examplesOf } from "../../model/json-schema/notes.js";
import type { Spec } from "../../model/json-schema/spec.js";
import type { SchemaTableBuilder } from "../../model/json-schema/table.js";
import { isUntyped } from "../../model/json-schema/untyped.js";
import { plainText } from "../../model/prose.js";
import { withoutNullBranch } from "../../model/schemas.js";
import { flag, list, type Raw, record, text } from "../../support/source/raw.js";
import { defined } from "../../support/util.js";
import { withoutEncodingAdvice } from "./encoding-advice.js";

const LOCATIONS: readonly string[] = ["path", "query", "header", "cookie", "querystring"];
/** OpenAPI ignores the first three. The rest belong to the connection, and would let a value redirect the request. */
const MANAGED_HEADERS = new Set([
  "accept",
  "content-type",
  "authorization",
  "host",
  "accept-encoding",
  ...FRAMING_HEADERS,
]);

/** The parameters of a path item and its operation. The operation's replace those of the same name and place. */
export function declaredParameters(owners: readonly (RawPathItem | RawOperation)[], spec: Spec): RawParameter[] {
  const parameters = new Map<string, RawParameter>();
  for (const owner of owners) {
    const declared = owner.parameters ?? [];
    if (!Array.isArray(declared)) throw spec.fault('"parameters" must be a list.', owner, "parameters");
    for (const [index, item] of declared.entries()) {
      const parameter: RawParameter = spec.follow(item);
      const [name, place] = [text(parameter.name), text(parameter.in) ?? ""];
      // Exports from API clients keep the blank row of their form.
      if (name === "" && place !== "body") continue;
      const known = spec.version === "2.0" ? ["path", "query", "header", "cookie", "body", "formData"] : LOCATIONS;
      if (!known.includes(place) || !(name || place === "body")) {
        const message = `A parameter needs a "name", and an "in" that is one of ${known.join(", ")}.`;
        throw spec.fault(message, declared, index);
      }
      const key = place === "body" ? "" : place === "header" ? name?.toLowerCase() : name;
      parameters.set(`${place} ${key}`, parameter);
    }
  }
  return [...parameters.values()];
}

export function isArgument(parameter: RawParameter): boolean {
  return (
    LOCATIONS.includes(String(parameter.in)) &&
    !(parameter.in === "header" && MANAGED_HEADERS.has(String(parameter.name).toLowerCase()))
  );
}

/** The kind of JSON that a required Accept parameter asks for, which is how some APIs select a version or a preview. */
export function demandedAccept(parameters: readonly RawParameter[]): string | undefined {
  const accept = parameters.find((one) => one.in === "header" && flag(one.required) && /^accept$/i.test(`${one.name}`));
  if (!accept) return undefined;
  const schema: Raw = isRecord(accept.schema) ? accept.schema : accept;
  const type = text(schema.default ?? schema.const ?? list(schema.enum)[0]) ?? "";
  return mediaKind(type) === "json" && type !== "application/json" && /^[ -~]+$/.test(type) ? type : undefined;
}

export function readParameter(raw: RawParameter, spec: Spec, schemas: SchemaTableBuilder): Parameter {
  const name = String(raw.name);
  const place = raw.in as ParameterLocation;
  const content = record(raw.content);
  const [contentType] = byPreference(Object.keys(content));
  const media: RawMediaType | undefined = contentType === undefined ? undefined : spec.follow(content[contentType]);
  // Specs that were half converted from Swagger keep the type on the parameter.
  const node = media?.schema ?? (isRecord(raw.schema) || raw.type === undefined ? raw.schema : raw);
  const schema = { ...schemas.convert([node ?? (media ? {} : { type: "string" })], "request", name) };

  const said = plainText(raw.description);
  const description =
    (place === "path" || place === "query") && !flag(raw.allowReserved) ? withoutEncodingAdvice(said) : said;
  const saysNothing = description.toLowerCase().replace(/ parameter\.?$/, "") === name.toLowerCase();
  if (description && !saysNothing) schema.description = description;
  if (flag(raw.deprecated)) schema.deprecated = true;
  const resolved = schemas.resolve(withoutNullBranch(schema));
  const examples = resolved.enum ? [] : examplesOf(raw, typesOf(resolved));
  if (examples.length > 0) schema.examples = examples;
  dropContradictions(schema);
  // An object or a list has no agreed form in a path, so only a spec that asks for one gets it.
  if (place === "path" && !media && isUntyped(resolved)) schema.type = ["string", "number", "boolean"];

  const encoding = media ? { content_type: contentType } : withoutDefaults(readEncoding(raw), place);
  return { name, required: place === "path" || flag(raw.required) === true, schema, wire: { in: place, ...encoding } };
}

/** Leaves out what is usual in this place, and a style that cannot be used there. */
function withoutDefaults(encoding: Encoding, place: ParameterLocation): Encoding {
  const usual = place === "path" || place === "header" ? "simple" : "form";
  const { style = usual, explode } = encoding;
  const isMisplaced = /label|matrix/.test(style) ? place !== "path" : style === "form" && usual === "simple";
  if (style !== usual && !isMisplaced) return encoding;
  return defined({ ...encoding, style: undefined, explode: explode === (usual === "form") ? undefined : explode });
}
