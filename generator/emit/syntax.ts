// Everything from a spec passes through here on its way into code, so that text stays text.

import { typeKey } from "../../runtime/contract/schema/typescript.js";
import { memoised } from "../support/util.js";

const NEEDS_ESCAPE = /[^ !#-[\]-~]/;
const LINE_WIDTH = 100;
const MAX_JOINED = 16_384;

/** TypeScript takes the type of these keys from Object, and would widen the literals under them. */
const INHERITED_KEYS = new Set(Object.getOwnPropertyNames(Object.prototype));

// Even in quotes, `__proto__` would set the prototype.
const labelOf = memoised((key: string): string => `${key === "__proto__" ? '["__proto__"]' : typeKey(key)}: `);

/** An expression of Reach's own among data, which is written as it is. */
export class Code {
  constructor(readonly text: string) {}
}

/** JSON data as an expression, with short maps and lists on one line. `indent` is that of the line it starts on. */
export function literal(value: unknown, indent = ""): string {
  if (typeof value === "string") return NEEDS_ESCAPE.test(value) ? JSON.stringify(value) : `"${value}"`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (value instanceof Code) return value.text;
  const inner = `${indent}  `;
  if (Array.isArray(value)) {
    const items = value.map((item) => literal(item, inner));
    return items.length === 0 ? "[]" : enclosed("[", items, "]", indent);
  }
  const members: string[] = [];
  for (const key in value) {
    const item = (value as Record<string, unknown>)[key];
    if (item === undefined) continue;
    const member = labelOf(key) + literal(item, inner);
    members.push(INHERITED_KEYS.has(key) && item !== null ? `${member} as const` : member);
  }
  return members.length === 0 ? "{}" : enclosed("{", members, "}", indent);
}

function enclosed(open: "[" | "{", parts: readonly string[], close: string, indent: string): string {
  let length = indent.length;
  for (let index = 0; index < parts.length; index++) length += (parts[index] as string).length + 2;
  // A part that was broken is itself too long, so no line break can end up in here.
  if (length <= LINE_WIDTH) return open === "[" ? `[${parts.join(", ")}]` : `{ ${parts.join(", ")} }`;
  const gap = `,\n${indent}  `;
  // Joining is quicker, but copies the inner text again at every level.
  const lines = length < MAX_JOINED ? parts.join(gap) : parts.reduce((text, part) => text + gap + part);
  return `${open}\n${indent}  ${lines},\n${indent}${close}`;
}

const NOT_PLAIN = /\*\/|@|[\r\u2028\u2029]/;

/** A doc comment on lines of its own, or nothing. `tags` are Reach's own, such as `@deprecated`. */
export function docComment(text: string | undefined, tags: readonly string[], indent = ""): string {
  const plain = text ? inert(text) : "";
  const body = tags.length === 0 ? plain : [plain, ...tags].filter(Boolean).join("\n");
  if (!body.includes("\n")) return body && `${indent}/** ${body} */\n`;
  const lines = body.split("\n").map((line) => `${indent} * ${line}`.trimEnd());
  return `${indent}/**\n${lines.join("\n")}\n${indent} */\n`;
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
  catalog reach types original`.split(/\s+/),
);

/** `get_order` becomes `getOrder`. */
export function identifier(name: string): string {
  const camel = name
    .replace(/(?<=[A-Za-z0-9])_+([A-Za-z0-9])/g, (_, first: string) => first.toUpperCase())
    .replace(/^(?=\d)/, "_");
  return RESERVED.has(camel) ? `${camel}Tool` : camel;
}
