import { randomUUID } from "node:crypto";
import type { HttpBody } from "../../contract/bindings/http.js";
import { hasMembers, isRecord, own } from "../../util/json.js";
import { joinPairs, type Pair } from "../query.js";
import { contentOf, forArgument, type Place, pairsOf, percentEncode, textOf, verbatim } from "./styles.js";
import { type Content, readUpload } from "./upload.js";

export interface Field {
  /** On the wire. */
  name: string;
  value: unknown;
  /** The argument that it came from. */
  argument: string;
}

type Encodings = HttpBody["encoding"];
type FieldEncoding = NonNullable<Encodings>[string];
/** Gives the `claim` for the keys inside one field. */
type Claims = (field: string) => Place["claim"];

const isStyled = ({ style, explode, allow_reserved }: FieldEncoding): boolean =>
  style !== undefined || explode !== undefined || allow_reserved !== undefined;

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : [value]);

export function encodeForm(fields: readonly Field[], encodings: Encodings, claims: Claims): string {
  const pairs = fields.flatMap(({ name, value, argument }) =>
    forArgument(argument, (): Pair[] => {
      const encoding = own(encodings, name) ?? {};
      if (encoding.file) {
        const escaped = ({ bytes }: Content): string => bytes.toString("hex").toUpperCase().replace(/../g, "%$&");
        return listOf(value ?? []).map((item) => [percentEncode(name), escaped(readUpload(item))]);
      }
      // Without a style, OpenAPI sends an object as JSON.
      const plain = isRecord(value) && !isStyled(encoding) && !encoding.content_type ? textOf(value) : value;
      return pairsOf(name, plain, encoding, { safe: percentEncode, claim: (key) => claims(name)(key), body: true });
    }),
  );
  return joinPairs(pairs);
}

interface Part extends Content {
  name: string;
}

export function encodeMultipart(
  fields: readonly Field[],
  encodings: Encodings,
  claims: Claims,
): { boundary: string; bytes: Buffer } {
  const parts = fields.flatMap((field) =>
    forArgument(field.argument, () => partsOf(field, own(encodings, field.name) ?? {}, claims)),
  );
  // Servers that stream an upload want the fields that describe it first.
  parts.sort((a, b) => Number(a.filename !== undefined) - Number(b.filename !== undefined));

  const boundary = `reach-${randomUUID()}`;
  const quoted = (text: string): string => `"${text.replace(/["\\\r\n]/g, percentEncode)}"`;
  const chunks = parts.flatMap(({ name, filename, contentType, bytes }) => {
    const file = filename === undefined ? "" : `; filename=${quoted(filename)}`;
    const type = contentType === undefined ? "" : `Content-Type: ${contentType}\r\n`;
    const head = `--${boundary}\r\nContent-Disposition: form-data; name=${quoted(name)}${file}\r\n${type}\r\n`;
    return [Buffer.from(head), bytes, Buffer.from("\r\n")];
  });
  return { boundary, bytes: Buffer.concat([...chunks, Buffer.from(`--${boundary}--\r\n`)]) };
}

function partsOf({ name, value }: Field, encoding: FieldEncoding, claims: Claims): Part[] {
  // A spec may list several types, or a range such as `image/*`.
  const declared = /^[\w.+-]+\/[\w.+-]+(?:;[ -+\--~]*)?$/.exec(encoding.content_type ?? "")?.[0];
  const part = (key: string, text: string, contentType?: string): Part => ({
    name: verbatim(key),
    bytes: Buffer.from(verbatim(text)),
    contentType,
  });

  if (encoding.file) {
    return listOf(value ?? []).map((item) => {
      const { bytes, filename = name, contentType = declared ?? "application/octet-stream" } = readUpload(item);
      return { name, bytes, filename, contentType };
    });
  }
  if (declared && !(declared.startsWith("text/plain") && Array.isArray(value))) {
    return [part(name, contentOf(value, declared), declared)];
  }
  if (isStyled(encoding)) {
    const place: Place = { safe: verbatim, claim: (key) => claims(name)(key), body: true };
    return pairsOf(name, value, encoding, place).map(([key, text]) => part(key, text));
  }
  return listOf(value)
    .filter((item) => item !== null)
    .map((item) => part(name, textOf(item), hasMembers(item) ? "application/json" : undefined));
}
