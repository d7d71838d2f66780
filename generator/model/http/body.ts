import type { HttpBody } from "../../../runtime/contract/bindings/http.js";
import { UPLOAD_SCHEMA } from "../../../runtime/contract/schema/bytes.js";
import type { Schema } from "../../../runtime/contract/schema/schema.js";
import { flag, record } from "../../support/source/raw.js";
import { defined } from "../../support/util.js";
import type { Spec } from "../json-schema/spec.js";
import type { SchemaTableBuilder } from "../json-schema/table.js";
import { isUntyped } from "../json-schema/untyped.js";
import { plainText, sentences } from "../prose.js";
import { withoutNullBranch } from "../schemas.js";
import type { RawMediaType, RawRequestBody } from "./document.js";
import { flatten } from "./flat-body.js";
import { fieldEncodings, withUploads } from "./form-fields.js";
import { holdsBytes, isWildcard, mediaKind } from "./media.js";
import { chooseRequestType } from "./request-type.js";
import { isXmlType, readXmlBody } from "./xml-body.js";

/** An object body whose fields can each be an argument. */
export interface FlatBody {
  fields: Readonly<Record<string, Schema>>;
  required: readonly string[];
  /** Sets of fields, one of which must be given. */
  options?: { sets: readonly (readonly string[])[]; exclusive: boolean };
  /** Describes the further fields of an open body. */
  extra?: Schema;
}

export interface Body {
  wire: Pick<HttpBody, "content_type" | "encoding" | "xml">;
  /** Undefined where the spec does not say, which mostly means that its author forgot. */
  required?: boolean;
  schema: Schema;
  flat?: FlatBody;
  /** Names that the further fields of an open body may not have, though they are no arguments. */
  readOnly?: readonly string[];
}

export function readBody(
  raw: RawRequestBody,
  hint: string,
  spec: Spec,
  schemas: SchemaTableBuilder,
  /** One of its media types. Default: the best. */
  chosenType?: string,
): Body | undefined {
  const content = record(raw.content);
  const declared = chosenType ?? chooseRequestType(content, spec);
  if (declared === undefined) return undefined;
  const media: RawMediaType = spec.follow(content[declared]);
  const whole = schemas.convert([media.schema ?? {}], "request", hint);
  let schema = withoutNullBranch(whole);
  const resolved = schemas.resolve(schema);
  const contentType = concreteType(declared, resolved);
  const kind = mediaKind(contentType);
  const description = plainText(raw.description) || resolved.description;
  const body = {
    wire: { content_type: contentType } as Body["wire"],
    required: flag(raw.required) ?? (schema === whole ? undefined : false),
  };

  const xml = isXmlType(contentType) ? readXmlBody(media.schema, spec) : undefined;
  if (xml) {
    const flat = flatten(resolved);
    // XML has no place for a field that the spec does not name.
    return {
      ...body,
      wire: { ...body.wire, xml },
      schema: defined({ ...schema, description }),
      flat: flat && { ...flat, extra: undefined },
    };
  }
  if (kind === "text" || kind === "binary") {
    const asText = kind === "text" && resolved.format !== "binary";
    const value = !asText ? UPLOAD_SCHEMA : resolved.type === "string" ? resolved : { type: "string" as const };
    return { ...body, schema: { ...value, description: sentences(description, `Sent as ${contentType}`) } };
  }
  if (kind !== "json") {
    const files = new Set<string>();
    // Only named parts can be sent, whatever the spec says.
    if (kind === "multipart" && (resolved.type === "string" || isUntyped(resolved))) schema = { type: "object" };
    if (kind === "multipart") schema = withUploads(schema, files, schemas);
    body.wire = defined({ ...body.wire, encoding: fieldEncodings(record(media.encoding), files, kind) });
  }
  const patchNote = /patch\+json/.test(contentType) && `Sent as ${contentType}`;
  const described = defined({ ...schema, description: patchNote ? sentences(description, patchNote) : description });
  const flat = flatten(schemas.resolve(schema));
  return { ...body, schema: described, flat, readOnly: flat?.extra && resolved.refused };
}

function concreteType(declared: string, schema: Schema): string {
  // The transport adds the boundary.
  if (mediaKind(declared) === "multipart") return (declared.split(";")[0] ?? declared).replace("*", "form-data");
  if (!isWildcard(declared) && declared.includes("/")) return declared.split(",")[0] ?? declared;
  if (declared.startsWith("text/")) return "text/plain";
  // Text of any media type is the document itself, which JSON would put in quotes.
  const isRaw = schema.type === "string" || holdsBytes(declared, schema);
  return isRaw ? "application/octet-stream" : "application/json";
}
