// Everything from a spec passes through here on its way into code, so that text stays text.

const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;
const LINE_WIDTH = 100;

/** A key in a type. */
export const typeKey = (name: string): string => (IDENTIFIER.test(name) ? name : JSON.stringify(name));

/** A key in a value, where even a quoted `__proto__` would set the prototype. */
const valueKey = (name: string): string => (name === "__proto__" ? '["__proto__"]' : typeKey(name));

/** JSON data as an expression, with short maps and lists on one line. `indent` is that of the line it starts on. */
export function literal(value: unknown, indent = ""): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const inner = `${indent}  `;
  const parts: string[] = [];
  let length = indent.length;
  const isList = Array.isArray(value);
  for (const key of Object.keys(value)) {
    const item = (value as Record<string, unknown>)[key];
    if (item === undefined) continue;
    let part = isList ? literal(item, inner) : `${valueKey(key)}: ${literal(item, inner)}`;
    // TypeScript takes the type of `constructor` or `toString` from Object, and would widen the literals inside.
    if (!isList && key in Object.prototype && item !== null) part += " as const";
    parts.push(part);
    length += part.length + 2;
  }
  if (parts.length === 0) return isList ? "[]" : "{}";
  // A part that was broken is itself too long, so no line break can end up in here.
  if (length <= LINE_WIDTH) return isList ? `[${parts.join(", ")}]` : `{ ${parts.join(", ")} }`;
  return `${isList ? "[" : "{"}\n${inner}${parts.join(`,\n${inner}`)},\n${indent}${isList ? "]" : "}"}`;
}

const NOT_PLAIN = /\*\/|@|[\r\u2028\u2029]/;

/** A doc comment on lines of its own, or nothing. `tags` are Reach's own, such as `@deprecated`. */
export function docComment(text: string | undefined, tags: readonly string[], indent = ""): string {
  if (!text && tags.length === 0) return "";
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
