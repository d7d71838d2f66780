import type { Schema, Tool } from "../../runtime/contract/index.js";
import { childrenOf, facetsOf, mapChildren } from "../../runtime/contract/schema/schema.js";
import { mentionsBase64, withoutBase64Advice } from "../model/base64-advice.js";
import { defined } from "../support/util.js";

/** Removes the advice to use base64 from whatever holds bytes, such as a map of them. Changes the tools and the table. */
export function dropBase64Advice(tools: readonly Tool[], table: Record<string, Schema>): void {
  const isBytes = (schema: Schema): boolean => facetsOf(schema, table).some(({ format }) => format === "byte");
  const holdsBytes = (schema: Schema): boolean =>
    facetsOf(schema, table).some((facet) =>
      [facet, facet.items, facet.additionalProperties].some((part) => typeof part === "object" && isBytes(part)),
    );
  const misleads = (schema: Schema): boolean => mentionsBase64(schema.description) && holdsBytes(schema);
  const needsChange = (schema: Schema): boolean => misleads(schema) || childrenOf(schema).some(needsChange);
  const changed = (schema: Schema): Schema => {
    if (!needsChange(schema)) return schema;
    const description = misleads(schema) ? withoutBase64Advice(schema.description ?? "") : schema.description;
    return defined({ ...mapChildren(schema, changed), description: description || undefined });
  };

  for (const [name, schema] of Object.entries(table)) table[name] = changed(schema);
  for (const tool of tools) {
    tool.input = changed(tool.input) as Tool["input"];
    if (!mentionsBase64(tool.description + (tool.details ?? ""))) continue;
    const all = Object.values(tool.input.properties);
    // The advice may be about a plain text argument, which the model does have to encode.
    if (!all.some(holdsBytes) || all.some((one) => mentionsBase64(one.description) && !holdsBytes(one))) continue;
    tool.description = withoutBase64Advice(tool.description) || tool.description;
    if (tool.details) tool.details = withoutBase64Advice(tool.details);
  }
}
