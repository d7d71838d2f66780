import type { Api } from "../contract/index.js";
import { Refusal } from "../contract/transport.js";

export type ReplyHeaders = Readonly<Record<string, string | string[] | undefined>>;

/** The client writes these itself. Another value could end a request early or send it to another site. */
export const FRAMING_HEADERS: ReadonlySet<string> = new Set([
  "connection",
  "content-length",
  "expect",
  "keep-alive",
  "te",
  "trailer",
  "transfer-encoding",
  "upgrade",
]);

export const isToken = (text: string): boolean => /^[\w!#$%&'*+.^`|~-]+$/.test(text);

export const isHeaderText = (text: string): boolean => /^[\t\x20-\x7e\xa0-\xff]*$/.test(text);

export const isCookieText = (text: string): boolean => isHeaderText(text) && !text.includes(";");

/** The last value, where a header that should come once is repeated. */
export function headerOf(headers: ReplyHeaders, name: string): string | undefined {
  const value = headers[name];
  return Array.isArray(value) ? value.at(-1) : value;
}

/** `text/html` of `Text/HTML; charset=utf-8`. */
export const essenceOf = (mediaType: string): string => (mediaType.split(";", 1)[0] ?? "").trim().toLowerCase();

export const isJsonType = (essence: string): boolean => /[/+](?:x-)?json$|\/x-amz-json-/.test(essence);

export const isJsonLinesType = (essence: string): boolean =>
  /[/+](?:x-)?(?:nd-?json|jsonl|json-?lines|json-seq|json-stream|stream\+json)$/.test(essence);

/** Kubernetes marks a stream of JSON lines with a parameter. */
export const holdsJsonLines = (mediaType: string): boolean =>
  isJsonLinesType(essenceOf(mediaType)) || (isJsonType(essenceOf(mediaType)) && /;\s*stream=/i.test(mediaType));

/** An API's fixed headers, by lower-case name. Throws a Refusal. */
export function fixedHeadersOf(api: Api): Map<string, string> {
  const headers = new Map<string, string>();
  for (const [name, value] of Object.entries(api.headers ?? {})) {
    if (!isToken(name) || !isHeaderText(value) || FRAMING_HEADERS.has(name.toLowerCase())) {
      throw new Refusal("misconfigured", `The header ${JSON.stringify(name)} of the API "${api.name}" cannot be sent.`);
    }
    headers.set(name.toLowerCase(), value);
  }
  return headers;
}
