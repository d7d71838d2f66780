import { parseJson } from "../util/lossless.js";
import type { Received } from "./exchange.js";
import { essenceOf, headerOf, isJsonLinesType, isJsonType } from "./headers.js";

/** Deeper JSON would overflow the stack of whatever walks it next. */
const MAX_NESTING = 500;

const TEXT_TYPE = /^text\/|[/+](?:xml|yaml|x-yaml|javascript|x-www-form-urlencoded)$/;
const UNNAMED_TYPE = /^$|\/octet-stream$|^\*\/\*$/;
const CONTROL_CHARACTER = /[^\P{Cc}\t\n\r\f]/u;

export interface Decoded {
  data: unknown;
  /** `data` is a list of the events that arrived whole, so it is of use even if the reply was cut off. */
  events?: true;
  /** The reply claims to be JSON and cannot be read as such, so `data` is its text or bytes. */
  malformed?: string;
}

/** What the spec says of a reply: a `file` is never parsed, and `text` only where it is labelled as JSON. */
export type Expected = "file" | "text" | "data";

export function decodeBody({ headers, body, flaw }: Received, expected: Expected = "data"): Decoded {
  const contentType = headerOf(headers, "content-type") ?? "";
  const essence = essenceOf(contentType);
  if (essence === "text/event-stream") return { data: eventsOf(new TextDecoder().decode(body), !flaw), events: true };
  if (body.length === 0) return { data: null };
  if (isJsonLinesType(essence) && expected !== "file") {
    const lines = new TextDecoder().decode(body).split(essence.endsWith("-seq") ? "\x1e" : "\n");
    if (flaw) lines.pop();
    return { data: lines.filter((line) => line.trim() !== "").map(jsonOrText), events: true };
  }

  const labelledJson = isJsonType(essence);
  const textual = labelledJson || TEXT_TYPE.test(essence) || isJsonLinesType(essence);
  const text = textOf(body, contentType);
  let malformed: string | undefined;
  if (expected !== "file" && (labelledJson || (expected === "data" && /^\s*[[{]/.test(text ?? "")))) {
    if (text?.trim() === "") return { data: null };
    const json = text === undefined ? undefined : jsonOf(text);
    if (json !== undefined) return { data: json };
    if (labelledJson) malformed = `The reply is not valid JSON, or is nested more than ${MAX_NESTING} deep.`;
  }
  if (text !== undefined && (textual || (UNNAMED_TYPE.test(essence) && !CONTROL_CHARACTER.test(text)))) {
    return { data: text, malformed };
  }
  return { data: { base64: body.toString("base64"), ...(contentType && { content_type: contentType }) }, malformed };
}

const UTF8 = new TextDecoder("utf-8", { fatal: true });

/** Undefined where the bytes are not text in the stated charset; they are then passed on as bytes. */
function textOf(body: Buffer, contentType: string): string | undefined {
  const charset = /;\s*charset="?([^\s;"]+)/i.exec(contentType)?.[1];
  try {
    return (charset && !/^utf-?8/i.test(charset) ? new TextDecoder(charset, { fatal: true }) : UTF8).decode(body);
  } catch {
    return undefined;
  }
}

function jsonOf(text: string): unknown {
  try {
    const value = parseJson(text, "string");
    return text.length > 2 * MAX_NESTING && deeperThan(MAX_NESTING, value) ? undefined : value;
  } catch {
    return undefined;
  }
}

function jsonOrText(text: string): unknown {
  const json = jsonOf(text);
  return json === undefined ? text : json;
}

function deeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (levels === 0) return true;
  if (Array.isArray(value)) return value.some((item) => deeperThan(levels - 1, item));
  for (const key in value) if (deeperThan(levels - 1, (value as Record<string, unknown>)[key])) return true;
  return false;
}

/** Server-sent events, each as `{ event?, id?, data }`. */
function eventsOf(text: string, whole: boolean): unknown[] {
  const blocks = text.replace(/\r\n?/g, "\n").split("\n\n");
  if (!whole) blocks.pop();
  return blocks.flatMap((block) => {
    const labels: Record<string, string> = {};
    const lines: string[] = [];
    for (const line of block.split("\n")) {
      const [, field, value = ""] = /^(data|event|id)(?:$|: ?(.*))/s.exec(line) ?? [];
      if (field === "data") lines.push(value);
      else if (field !== undefined) labels[field] = value;
    }
    if (lines.length === 0) return [];
    const data = lines.join("\n");
    return [{ ...labels, data: /^\s*[[{]/.test(data) ? jsonOrText(data) : data }];
  });
}
