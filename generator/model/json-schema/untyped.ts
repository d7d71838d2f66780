import type { Schema } from "../../../runtime/contract/schema/schema.js";

const SHAPING_KEYS = ["type", "enum", "const", "anyOf", "oneOf", "allOf", "properties", "items"] as const;

/** Whether a resolved schema leaves open what kind of value it is about. */
export const isUntyped = (schema: Schema): boolean => SHAPING_KEYS.every((key) => schema[key] === undefined);
