import type { Schema, SchemaTable } from "../../runtime/contract/index.js";
import { placeOf, possibleTypes } from "../../runtime/contract/schema/place.js";
import { resolve, type SchemaType } from "../../runtime/contract/schema/schema.js";
import { mapValues } from "../../runtime/util/json.js";
import type { Scope } from "../config/scope.js";
import type { ParameterOverrides, TypeOverride } from "../config/tool-schema.js";
import { bytesSchema, withoutNullBranch } from "../model/schemas.js";
import { defined } from "../support/util.js";
import { narrowed } from "./bounds.js";

function schemaOf(type: TypeOverride): Schema {
  if (type === "bytes") return bytesSchema("request");
  if (typeof type === "string") return type === "array" ? { type, items: {} } : { type };
  if (Array.isArray(type)) return { type: "array", items: schemaOf(type[0]) };
  const properties = mapValues(type, schemaOf);
  return { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
}

/** The schema as an override's `type` narrows it. A list passes a single value's type to its items. */
export function withType(schema: Schema, settings: ParameterOverrides, table: SchemaTable, scope: Scope): Schema {
  const type = settings.type ?? (settings.format === "byte" ? "bytes" : undefined);
  if (type === undefined) return schema;
  const node = resolve(withoutNullBranch(schema), table);
  if (node.items && typeof type === "string" && type !== "array")
    return { ...node, items: retyped(node.items, type, table, scope) };
  return retyped(schema, type, table, scope);
}

function retyped(schema: Schema, type: TypeOverride, table: SchemaTable, scope: Scope): Schema {
  const place = placeOf(schema, table);
  const types = possibleTypes(schema, table);
  const { description, deprecated, default: fallback, enum: values } = resolve(schema, table);
  const wanted = schemaOf(type);
  const takes = (one: SchemaType): boolean => types.length === 0 || types.includes(one);
  const only = (one: SchemaType): Schema => ({ ...narrowed(schema, (other) => other === one, table), type: one });

  if (type === "bytes") {
    if (place.isBytes) return schema;
    if (takes("string")) return bytesSchema("request", description);
  } else if (typeof type !== "string") {
    const isUndescribed = place.fields.size === 0 && possibleTypes(place.child(0).schemas[0] ?? {}, table).length === 0;
    if (isUndescribed && takes(wanted.type as SchemaType)) return defined({ ...wanted, description, deprecated });
  } else if (types.length === 0) return { ...wanted, ...resolve(schema, table) };
  else if (takes(type)) return only(type);
  else if (type === "integer" && takes("number")) return { ...only("number"), type };
  else if (type === "string" && (takes("number") || takes("integer")))
    return defined({ type, description, deprecated, default: fallback?.toString(), enum: values?.map(String) });

  const found = types.join(" or ") || "described already";
  scope
    .at("type")
    .stale(
      `The spec says that this is ${found}, which "type" can only narrow. If the spec is wrong, repair it with an Overlay.`,
    );
  return schema;
}
