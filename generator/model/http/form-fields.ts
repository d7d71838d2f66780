import type { Encoding, HttpBody } from "../../../runtime/contract/bindings/http.js";
import { UPLOAD_SCHEMA } from "../../../runtime/contract/schema/bytes.js";
import { facetsOf, type Schema } from "../../../runtime/contract/schema/schema.js";
import { mapValues, own } from "../../../runtime/util/json.js";
import { type Raw, record, text } from "../../support/source/raw.js";
import { defined, isEmpty, unlessEmpty } from "../../support/util.js";
import type { SchemaTableBuilder } from "../json-schema/table.js";
import { readEncoding } from "./encoding.js";
import type { MediaKind } from "./media.js";

/** Makes each binary field an Upload, and adds its name to `files`. */
export function withUploads(body: Schema, files: Set<string>, schemas: SchemaTableBuilder): Schema {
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

/** How the fields of a form or a multipart body are sent, where that is not the default. */
export function fieldEncodings(declared: Raw, files: ReadonlySet<string>, kind: MediaKind): HttpBody["encoding"] {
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
