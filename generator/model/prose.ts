import { createRequire } from "node:module";
import type * as Entities from "entities/decode";
import { memoised } from "../support/util.js";

const require = createRequire(import.meta.url);
/** Its tables are slow to load, and many specs need none. */
const entities = () => require("entities/decode") as typeof Entities;

const BLOCK_TAGS = "p|div|ul|ol|dl|table|h[1-6]|pre|blockquote|details|section|aside|hr|note|important";
const INLINE_TAGS =
  "a|b|i|u|s|em|strong|span|small|sub|sup|font|img|tt|kbd|var|abbr|mark|center|summary|tbody|thead|fullname|dd";
const tag = (names: string): RegExp => new RegExp(`</?(?:${names})(?:\\s[^<>]{0,2000})?/?>`, "gi");
const [BLOCK, INLINE, BREAK, CELL, CODE] = [BLOCK_TAGS, INLINE_TAGS, "br|tr|dt", "td|th", "code"].map(tag) as [
  RegExp,
  RegExp,
  RegExp,
  RegExp,
  RegExp,
];

const LINK = String.raw`\[([^[\]]{1,200})\]\((?:[^()\s]|\([^()\s]{0,100}\)){1,500}(?: "[^"\n]{0,200}")?\)`;
const QUOTED_LINK = `["“_]?${LINK}[.,"”_]{0,3}`;
const LEAD_IN = String.raw`(?:For (?:more|further|additional) (?:information|info|details|Information)|(?:To [lrf]|[LRF])(?:earn|ead|ind out) more)\b[^.[\n]{0,200}|Related guides?: |See (?:also )?`;
/** Sentences that only point at pages which a model cannot open. */
const POINTER = new RegExp(
  String.raw`(?<=^|[.!?:] |\n)(?:${LEAD_IN})${QUOTED_LINK}(?:(?:\s(?:and|or))?\s${QUOTED_LINK}){0,5}(?: in the [^.\n]{1,60}\.)?(?= [A-Z]| ?\n(?![a-z])| ?$) ?`,
  "g",
);
const LINKS = new RegExp(LINK, "g");
const INVISIBLE = /[^\P{Cc}\n]|[\u200b\u202a-\u202e\u2066-\u2069\ufeff\u{e0000}-\u{e007f}]/gu;
const NEEDS_WORK = /[<&[*#\n\r\t]| {2}|[^ -~]/;

/** Removes from each `open` to its `close`, in one pass however many are left unclosed. */
function without(text: string, open: string, close: string): string {
  const [first = "", ...rest] = text.split(open);
  return (
    first +
    rest.map((part) => (part.includes(close) ? part.slice(part.indexOf(close) + close.length) : open + part)).join("")
  );
}

function stripHtml(text: string): string {
  const visible = without(without(without(text, "<!--", "-->"), "<script", "</script>"), "<style", "</style>");
  // Markup inside a code span is an example, as is any tag that HTML doesn't have: `<token>`.
  const stripped = visible.split(/(`[^`\n]*`)/).map((part, index) =>
    index % 2 === 1
      ? part
      : part
          .replace(/<li(?:\s[^<>]{0,2000})?>\s{0,20}(?:<p>)?/gi, "\n- ")
          .replace(/(?:<\/p>\s{0,20})?<\/li>/gi, "")
          .replace(BLOCK, "\n\n")
          .replace(BREAK, "\n")
          .replace(CELL, " ")
          .replace(CODE, "`")
          .replace(INLINE, ""),
  );
  return stripped.join("");
}

/** A spec's HTML or Markdown as the plain text that a model needs. */
export function plainText(source: unknown): string {
  if (typeof source !== "string") return "";
  return NEEDS_WORK.test(source) ? cleaned(source) : source.trim();
}

const cleaned = memoised((source: string): string => {
  let text = source.replace(/\r\n?|[\u2028\u2029]/g, "\n");
  if (text.includes("<")) text = stripHtml(text);
  if (/&#?\w+;/.test(text)) text = entities().decodeHTMLStrict(text);
  text = text.replace(/ [ \t\u00a0]+|[\t\u00a0][ \t\u00a0]*/g, " ");
  if (/[^\n -~]/.test(text)) text = text.replace(INVISIBLE, "");
  if (text.includes("](")) {
    text = text
      .replace(/!\[[^[\]\n]{0,200}\]\([^()\s]{0,2000}\)/g, "")
      .replace(POINTER, "")
      .replace(LINKS, "$1");
  }
  if (text.includes("**")) text = text.replace(/(?<![\w*/`])\*\*([\w`][^*\n]{0,200})\*\*/g, "$1");
  if (!text.includes("\n")) return text.trim();
  return text
    .replace(/ +\n *|\n +/g, "\n")
    .replace(/^(?:> ?)+/gm, "")
    .replace(/^#{1,6} /gm, "")
    .replace(
      /\[!(NOTE|TIP|IMPORTANT|WARNING|CAUTION)\]\n?/g,
      (_, kind: string) => `${kind[0]}${kind.slice(1).toLowerCase()}: `,
    )
    .replace(/\n(?<=[a-z,]\n)(?=[a-z])/g, " ")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
});

export const asSentence = (text: string): string =>
  /[\p{L}\p{N})`]$/u.test(text) && !/[^\0-\u2e7f]$/.test(text) ? `${text}.` : text;

/** Joins what there is, as sentences. */
export function sentences(...parts: (string | false | undefined)[]): string {
  return parts
    .filter((part): part is string => Boolean(part))
    .map(asSentence)
    .join(" ");
}
