import type { Schema } from "./schema.js";

/** UTF-8 text, or any bytes in base64. Bare base64 would be ambiguous: `/app/foo` is both. */
export type Bytes = string | { base64: string };

/** A file or raw body to send. */
export type Upload = string | (({ text: string } | { base64: string }) & { filename?: string; content_type?: string });

/** A reply body that is not JSON: text, or bytes with their media type. */
export type Download = string | { base64: string; content_type?: string };

/** A 64-bit integer: a number up to 2^53, and a decimal string beyond. */
export type Int64 = number | `${bigint}`;

const text: Schema = { type: "string" };

/** A field that travels as base64. The pipeline converts it both ways, so a transport sees only base64. */
export const BYTES_SCHEMA: Schema = {
  format: "byte",
  anyOf: [text, { type: "object", properties: { base64: text }, required: ["base64"], additionalProperties: false }],
};

/** What the description of such a field tells a model. */
export const BYTES_HINT = 'Give the plain text, which is encoded for you, or {"base64": "…"}';

/** An `Upload` in an input, which reaches the transport as it is. */
export const UPLOAD_SCHEMA: Schema = {
  format: "binary",
  anyOf: [
    text,
    {
      type: "object",
      properties: { text, base64: text, filename: text, content_type: text },
      additionalProperties: false,
    },
  ],
};

/** A `Download`, as the transport gives it. */
export const DOWNLOAD_SCHEMA: Schema = {
  format: "binary",
  anyOf: [text, { type: "object", properties: { base64: text, content_type: text }, required: ["base64"] }],
};
