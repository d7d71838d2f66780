import type { Json } from "../util/json.js";
import type { Schema } from "./schema/schema.js";

/** The limits that the overrides put on one argument or field. */
export interface Restriction extends Schema {
  hidden?: true;
  /** The caller must give it. */
  demanded?: true;
}

/**
 * What the overrides took out of a tool's input, which the input itself cannot show. Only drift reads it. Its keys are
 * paths in the operation's arguments.
 */
export interface Curation {
  exposed?: readonly string[];
  restrictions?: Readonly<Record<string, Restriction>>;
  /** The spec's defaults for the fields that the caller cannot give. */
  unseen_defaults?: Readonly<Record<string, Json>>;
}
