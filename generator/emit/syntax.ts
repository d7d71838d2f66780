// Everything from a spec passes through here on its way into code, so that text stays text.

import { memoised } from "../util.js";

const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;
const NEEDS_ESCAPE = /[^ !#-[\]-~]/;
const LINE_WIDTH = 100;

/** A key in a type. */
export const typeKey = memoised((name: string): string => (IDENTIFIER.test(name) ? name : JSON.stringify(name)));

/** TypeScript takes the type of these keys from Object, and would widen the literals under them. */
const INHERITED_KEYS = new Set(Object.getOwnPropertyNames(Object.prototype));

function member(key: string, value: unknown, indent: string): string {
  if (!INHERITED_KEYS.has(key)) return `${typeKey(key)}: ${literal(value, indent)}`;
  // Even in quotes, `__proto__` would set the prototype.
  return `${key === "__proto__" ? '["__proto__"]' : key}: ${literal(value, indent)}${value === null ? "" : " as const"}`;
}

/** JSON data as an expression, with short maps and lists on one line. `indent` is that of the line it starts on. */
export function literal(value: unknown, indent = ""): string {
  if (typeof value === "string") return NEEDS_ESCAPE.test(value) ? JSON.stringify(value) : `"${value}"`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const inner = `${indent}  `;
  const isList = Array.isArray(value);
  const parts: string[] = isList ? value.map((item) => literal(item, inner)) : [];
  if (!isList) {
    for (const key in value) {
      const item = (value as Record<string, unknown>)[key];
      if (item !== undefined) parts.push(member(key, item, inner));
    }
  }
  if (parts.length === 0) return isList ? "[]" : "{}";
  let length = indent.length;
  for (const part of parts) length += part.length + 2;
  // A part that was broken is itself too long, so no line break can end up in here.
  if (length <= LINE_WIDTH) return isList ? `[${parts.join(", ")}]` : `{ ${parts.join(", ")} }`;
  // Joining would copy the inner text again at every level.
  let lines = "";
  for (const part of parts) lines += `${inner}${part},\n`;
  return isList ? `[\n${lines}${indent}]` : `{\n${lines}${indent}}`;
}

const NOT_PLAIN = /\*\/|@|[\r\u2028\u2029]/;

/** A doc comment on lines of its own, or nothing. `tags` are Reach's own, such as `@deprecated`. */
export function docComment(text: string | undefined, tags: readonly string[], indent = ""): string {
  if (!text && tags.length === 0) return "";
  if (tags.length === 0 && text && !/[\n\r\u2028\u2029]/.test(text)) return `${indent}/** ${inert(text)} */\n`;
  const lines = [...(text ? inert(text).split("\n") : []), ...tags];
  if (lines.length === 1) return `${indent}/** ${lines[0]} */\n`;
  return `${indent}/**\n${lines.map((line) => `${indent} * ${line}`.trimEnd()).join("\n")}\n${indent} */\n`;
}

/** Text that can neither end its comment nor be read as a tag or a compiler directive. */
export function inert(text: string): string {
  if (!NOT_PLAIN.test(text)) return text;
  return text
    .replace(/\r\n?|[\u2028\u2029]/g, "\n")
    .replaceAll("*/", "*\\/")
    .replace(/(?<![\w.`])@(?=[A-Za-z_])/g, "\\@");
}

const RESERVED = new Set(
  `await break case catch class const continue debugger default delete do else enum export extends false finally for
  function if implements import in instanceof interface let new null package private protected public return static
  super switch this throw true try typeof var void while with yield arguments eval undefined require exports
  catalog reach types`.split(/\s+/),
);

/** `get_order` becomes `getOrder`. */
export function identifier(name: string): string {
  const camel = name
    .replace(/(?<=[A-Za-z0-9])_+([A-Za-z0-9])/g, (_, first: string) => first.toUpperCase())
    .replace(/^(?=\d)/, "_");
  return RESERVED.has(camel) ? `${camel}Tool` : camel;
}
