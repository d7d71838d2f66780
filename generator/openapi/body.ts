import type { Encoding, HttpBody } from "../../runtime/http/binding.js";
import { mapValues, own } from "../../runtime/json.js";
import { UPLOAD_SCHEMA } from "../../runtime/schema/bytes.js";
import { facetsOf, type Schema, typesOf } from "../../runtime/schema/schema.js";
import { plainText, sentences } from "../prose.js";
import { withoutNullBranch } from "../schemas.js";
import { flag, type Raw, record, text } from "../source/raw.js";
import { defined, isEmpty, unlessEmpty } from "../util.js";
import { byPreference, isWildcard, type MediaKind, mediaKind } from "./media.js";
import { readEncoding } from "./parameters.js";
import type { SchemaTableBuilder } from "./schema/table.js";
import type { Spec } from "./spec.js";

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
  wire: Pick<HttpBody, "content_type" | "encoding">;
  /** Undefined where the spec does not say, which mostly means that its author forgot. */
  required?: boolean;
  schema: Schema;
  flat?: FlatBody;
}

export function readBody(
  raw: Raw,
  hint: string,
  spec: Spec,
  schemas: SchemaTableBuilder,
  lockedType?: string,
): Body | undefined {
  const content = record(raw.content);
  // A media type that the spec adds must not change the arguments of a tool that is in use.
  const declared =
    lockedType !== undefined && own(content, lockedType) ? lockedType : byPreference(Object.keys(content))[0];
  if (declared === undefined) return undefined;
  const media = spec.follow(content[declared]);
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

  if (kind === "text" || kind === "binary") {
    const asText = kind === "text" && resolved.format !== "binary";
    const value = !asText ? UPLOAD_SCHEMA : resolved.type === "string" ? resolved : { type: "string" as const };
    return { ...body, schema: { ...value, description: sentences(description, `Sent as ${contentType}`) } };
  }
  if (kind !== "json") {
    const files = new Set<string>();
    if (kind === "multipart") schema = withUploads(schema, files, schemas);
    body.wire = defined({ ...body.wire, encoding: fieldEncodings(record(media.encoding), files, kind) });
  }
  const patch = /patch\+json/.test(contentType) && `Sent as ${contentType}`;
  const described = defined({ ...schema, description: patch ? sentences(description, patch) : description });
  return { ...body, schema: described, flat: flatten(schemas.resolve(schema)) };
}

function concreteType(declared: string, schema: Schema): string {
  // The transport adds the boundary.
  if (mediaKind(declared) === "multipart") return (declared.split(";")[0] ?? declared).replace("*", "form-data");
  if (!isWildcard(declared) && declared.includes("/")) return declared.split(",")[0] ?? declared;
  if (declared.startsWith("text/")) return "text/plain";
  const isBytes = schema.format === "binary" || /^(image|audio|video)\//.test(declared);
  return isBytes ? "application/octet-stream" : "application/json";
}

/** Makes each binary field an Upload, and adds its name to `files`. */
function withUploads(body: Schema, files: Set<string>, schemas: SchemaTableBuilder): Schema {
  const facets = (schema: Schema): Schema[] => facetsOf(schema, schemas.table);
  const isFile = (schema: Schema): boolean => facets(schema).some((facet) => facet.format === "binary");
  const field = (schema: Schema, name: string): Schema => {
    const lists = facets(schema).filter((facet) => facet.items && isFile(facet.items));
    const options: Schema[] = [
      ...(isFile(schema) ? [UPLOAD_SCHEMA] : []),
      ...lists
        .slice(0, 1)
        .map(({ minItems, maxItems }) => defined<Schema>({ type: "array", items: UPLOAD_SCHEMA, minItems, maxItems })),
    ];
    if (options.length === 0) return schema;
    files.add(name);
    const description = facets(schema).find((facet) => facet.description)?.description;
    return defined({ ...(options.length === 1 ? options[0] : { anyOf: options }), description });
  };
  const rewrite = (schema: Schema, isBranch: boolean): Schema => {
    const copy = { ...schemas.resolve(schema) };
    if (copy.properties) copy.properties = mapValues(copy.properties, field);
    if (!isBranch)
      for (const key of ["anyOf", "oneOf"] as const)
        if (copy[key]) copy[key] = copy[key].map((branch) => rewrite(branch, true));
    return copy;
  };
  const rewritten = rewrite(body, false);
  return files.size > 0 ? rewritten : body;
}

function fieldEncodings(declared: Raw, files: ReadonlySet<string>, kind: MediaKind): HttpBody["encoding"] {
  const entries = [...new Set([...Object.keys(declared), ...files])].map((name) => {
    const raw = record(own(declared, name));
    const styled = readEncoding(raw);
    // A list or a wildcard leaves the choice to the sender.
    const contentType = /^[^*,]+$/.exec(text(raw.contentType) ?? "")?.[0];
    const byType: Encoding = defined({ content_type: contentType });
    if (files.has(name)) return [name, { ...byType, file: true }] as const;
    return [
      name,
      isEmpty(styled) || (kind === "multipart" && contentType) ? byType : { style: "form" as const, ...styled },
    ] as const;
  });
  return unlessEmpty(Object.fromEntries(entries.filter(([, encoding]) => !isEmpty(encoding))));
}

function flatten(schema: Schema): FlatBody | undefined {
  const { properties, additionalProperties, patternProperties } = schema;
  const isObject = typesOf(schema).every((type) => type === "object" || type === "null");
  if (!isObject || schema.allOf || !(properties ?? additionalProperties === false)) return undefined;

  // A union that only says which fields are needed leaves the body flat.
  const branches = schema.oneOf ?? schema.anyOf;
  const onlyRequires = (branch: Schema): boolean =>
    Object.keys(branch).every((key) => /^(required|description|type)$/.test(key)) &&
    (branch.required ?? []).every((name) => own(properties, name));
  if (branches && !(properties && branches.every(onlyRequires))) return undefined;
  const sets = branches?.map((branch) => branch.required ?? []);

  const required = schema.required ?? [];
  const undeclared = required.filter((name) => !own(properties, name));
  const further = typeof additionalProperties === "object" ? additionalProperties : {};
  return {
    fields: { ...properties, ...Object.fromEntries(undeclared.map((name) => [name, further])) },
    required,
    options: sets?.every((set) => set.length > 0) ? { sets, exclusive: schema.oneOf !== undefined } : undefined,
    extra:
      additionalProperties || patternProperties
        ? defined<Schema>({
            type: "object",
            description: "Further fields of the request body.",
            additionalProperties,
            patternProperties,
          })
        : undefined,
  };
}
