import type { Schema } from "../../contract/schema/schema.js";
import { type Input, keepKeywords, rewrite } from "./keywords.js";

/** llama.cpp unrolls a count into as many rules, and drops the whole grammar at 2,000. */
const MAX_COUNT = 1000;
const COUNTS = ["minLength", "maxLength", "minItems", "maxItems"] as const;
/** It reads an integer's bounds as 64 bits, and one that overflows ends the server. */
const BOUNDS = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"] as const;

/** Letters, digits and plain punctuation; classes without escapes; groups; and short repetitions. */
const PART = String.raw`[\w @:,;=/#%&~!<>'.*+?|()-]|\\[.*+?|()[\]{}]|\[[^\\\]]+\]|\{\d{1,3}(?:,\d{0,3})?\}`;
const SIMPLE_PATTERN = new RegExp(String.raw`^\^(?:${PART})*\$$`);

/**
 * The input as a server takes it that compiles schemas into a grammar, such as llama.cpp. One schema that it cannot
 * compile fails the request, or leaves every tool without its grammar. What goes is told in words, and Reach enforces it.
 */
export const forGrammars = (input: Input): Input =>
  rewrite(input, (given) => {
    const schema = given.pattern === undefined ? given : { ...given, pattern: withoutShorthand(given.pattern) };
    const dropped: (keyof Schema)[] = [
      ...COUNTS.filter((keyword) => (schema[keyword] ?? 0) > MAX_COUNT),
      ...BOUNDS.filter((keyword) => Math.abs(Number(schema[keyword] ?? 0)) > Number.MAX_SAFE_INTEGER),
    ];
    if (schema.pattern !== undefined && !SIMPLE_PATTERN.test(schema.pattern)) dropped.push("pattern");
    if (dropped.length === 0) return schema;
    return keepKeywords(dropped.includes("pattern") ? given : schema, (keyword) => !dropped.includes(keyword));
  });

const CLASSES: Readonly<Record<string, string>> = { "\\d": "0-9", "\\w": "A-Za-z0-9_" };

/** `[0-9]` for `\d`, which a grammar has no escape for. */
const withoutShorthand = (pattern: string): string =>
  pattern.replace(/\\.|\[(?:\\.|[^\\\]])*\]/g, (part) => {
    if (part.startsWith("[")) return part.replace(/\\./g, (escaped) => CLASSES[escaped] ?? escaped);
    return part in CLASSES ? `[${CLASSES[part]}]` : part;
  });
