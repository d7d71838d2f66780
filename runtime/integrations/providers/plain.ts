import { type Schema, typesOf } from "../../contract/schema/schema.js";
import { type Input, keepKeywords, rewrite } from "./keywords.js";

/** Look-around, named groups, flags, escapes of a letter or digit but `\d`, `\w` and `\s`, and empty or nested classes. */
const DIALECT = /\(\?[^:]|\\[^dDwWsS]|\[\^?\]|\[[^\]]*(\[|--|&&|~~)/;

/** Whether every regex engine reads the pattern. Providers compile it with their own, and one fault fails the request. */
export function isPortable(pattern: string): boolean {
  // Escaped punctuation means itself everywhere.
  const plain = pattern.replace(/\\([^\w<>\u0080-\uffff])/g, "!");
  try {
    new RegExp(plain, "u");
  } catch {
    return false;
  }
  return !DIALECT.test(plain);
}

/** The input with each other pattern told in words. Reach enforces it all the same. */
export const withPortablePatterns = (input: Input): Input =>
  rewrite(input, (schema) => {
    const dropped: (keyof Schema)[] = [];
    if (schema.pattern !== undefined && !isPortable(schema.pattern)) dropped.push("pattern");
    // The fields that the patterns allowed must not be shut out.
    if (!Object.keys(schema.patternProperties ?? {}).every(isPortable)) {
      dropped.push("patternProperties", "additionalProperties");
    }
    return dropped.length === 0 ? schema : keepKeywords(schema, (keyword) => !dropped.includes(keyword));
  });

/** The input as every provider takes it: no condition at its root, no list without `items`, and portable patterns. */
export function plainSchema(input: Input): Input {
  const { anyOf, oneOf, allOf, not, enum: _, ...root } = input;
  return rewrite(withPortablePatterns(root), (schema) =>
    typesOf(schema).includes("array") && schema.items === undefined ? { ...schema, items: {} } : schema,
  );
}
