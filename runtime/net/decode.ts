import type { Flaw } from "./errors.js";
import { eventReader } from "./events.js";
import type { Received } from "./exchange.js";
import { essenceOf, headerOf, holdsJsonLines, isJsonLinesType, isJsonType } from "./headers.js";
import { MAX_NESTING, readJson, TOO_MANY_VALUES, TooManyValues, ValueBudget } from "./values.js";

const TEXT_TYPE = /^text\/|[/+](?:xml|yaml|x-yaml|javascript|x-www-form-urlencoded)$/;
const UNNAMED_TYPE = /^$|\/octet-stream$|^\*\/\*$/;
const CONTROL_CHARACTER = /[^\P{Cc}\t\n\r\f]/u;
const LIST_OR_OBJECT = /^\s*[[{]/;

export interface Decoded {
  data: unknown;
  /** `data` is a list of the events that arrived whole, so it is of use even with a `flaw`. */
  events?: true;
  /** The reply claims to be JSON and cannot be read as such, so `data` is its text or bytes. */
  malformed?: string;
  /** Why `data` is not the whole reply: that was cut off, or has too many values. */
  flaw?: Flaw;
}

/** What the spec says of a reply: a `file` is never parsed, and `text` only where it is labelled as JSON. */
export type Expected = "file" | "text" | "data";

export function decodeBody(received: Received, expected: Expected = "data", budget = new ValueBudget()): Decoded {
  const { headers, body, flaw } = received;
  const contentType = headerOf(headers, "content-type") ?? "";
  const essence = essenceOf(contentType);
  const isLines = holdsJsonLines(contentType) && expected !== "file" && body.length > 0;
  const readItems = essence === "text/event-stream" ? readEvents : isLines ? readLines : undefined;
  const items: unknown[] = [];
  try {
    if (!readItems) return { ...decodeWhole(body, contentType, expected, budget), flaw };
    readItems(received, items, budget);
    return { data: items, events: true, flaw };
  } catch (error) {
    if (!(error instanceof TooManyValues)) throw error;
    return readItems
      ? { data: items, events: true, flaw: TOO_MANY_VALUES }
      : { data: null, flaw: flaw ?? TOO_MANY_VALUES };
  }
}

function decodeWhole(body: Buffer, contentType: string, expected: Expected, budget: ValueBudget): Decoded {
  if (body.length === 0) return { data: null };
  const essence = essenceOf(contentType);
  const labelledJson = isJsonType(essence);
  const textual = labelledJson || TEXT_TYPE.test(essence) || isJsonLinesType(essence);
  const text = textOf(body, contentType);
  let malformed: string | undefined;
  if (expected !== "file" && (labelledJson || (expected === "data" && LIST_OR_OBJECT.test(text ?? "")))) {
    if (text?.trim() === "") return { data: null };
    const json = text === undefined ? undefined : readJson(text, budget);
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
export function textOf(body: Buffer, contentType: string): string | undefined {
  const charset = /;\s*charset="?([^\s;"]+)/i.exec(contentType)?.[1] ?? declaredCharsetOf(body);
  try {
    if (!charset || /^utf-?8/i.test(charset)) return UTF8.decode(body);
    const decoder = new TextDecoder(charset, { fatal: true });
    // Unless it streams, Node 20 reads Windows-1252 as Latin-1, which turns `€` into a control character.
    return decoder.decode(body, { stream: true }) + decoder.decode();
  } catch {
    return undefined;
  }
}

/** Where the header names no charset, XML and HTML name their own. */
function declaredCharsetOf(body: Buffer): string | undefined {
  const start = body.toString("latin1", 0, 1024);
  if (start.startsWith("\xff\xfe<\0")) return "utf-16le";
  if (start.startsWith("\xfe\xff\0<")) return "utf-16be";
  // A declaration that can be read as ASCII is not UTF-16, whatever it says.
  const inXml = /^\s*<\?xml[^>]*\sencoding\s*=\s*["'](?!utf-16)([\w.:-]+)/i.exec(start);
  const inHtml = /^\s*<(?:!doctype )?html\b/i.test(start)
    ? /<meta\b[^<>]*charset=["']?(?!utf-16)([\w.:-]+)/i.exec(start)
    : null;
  return (inXml ?? inHtml)?.[1];
}

function jsonOrText(text: string, budget: ValueBudget): unknown {
  const json = readJson(text, budget);
  return json === undefined ? text : json;
}

/** One JSON value on each line, or after each record separator. */
function readLines({ headers, body, flaw }: Received, items: unknown[], budget: ValueBudget): void {
  const text = new TextDecoder().decode(body);
  const separator = essenceOf(headerOf(headers, "content-type") ?? "").endsWith("-seq") ? "\x1e" : "\n";
  const whole = flaw ? text.slice(0, text.lastIndexOf(separator) + 1) : text;
  // Activity Streams use `stream+json` for a single document, which may be indented.
  const indented = /^\s*[[{]\r?\n/.test(whole) ? readJson(whole, budget) : undefined;
  if (indented !== undefined) return void items.push(indented);
  for (const [line] of whole.matchAll(new RegExp(`[^\\s${separator}][^${separator}]*`, "g"))) {
    items.push(jsonOrText(line, budget));
  }
}

/** Server-sent events, each as `{ event?, id?, data }`. */
function readEvents({ body, flaw }: Received, items: unknown[], budget: ValueBudget): void {
  const reader = eventReader({
    onEvent({ event, id, data }) {
      const labels = { ...(event !== undefined && { event }), ...(id !== undefined && { id }) };
      budget.spend(2 + Object.keys(labels).length);
      items.push({ ...labels, data: LIST_OR_OBJECT.test(data) ? jsonOrText(data, budget) : data });
    },
  });
  reader.write(body);
  if (!flaw) reader.end();
}
