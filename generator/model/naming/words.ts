import { createRequire } from "node:module";
import type Pluralize from "pluralize";
import { memoised } from "../../support/util.js";

// To import a CommonJS module, Node first starts a parser that takes longer than the module.
const pluralize = createRequire(import.meta.url)("pluralize") as typeof Pluralize;

// Capitals inside these are not word breaks.
const ONE_WORD = /OAuth|GraphQL|GitHub|GitLab|OpenAPI|OpenID|IPv[46]|MySQL|PostgreSQL|[A-Z]{2,}s(?![a-z])/g;
const WORD = /[A-Z]+\d*(?![a-z])|[A-Z]?[a-z]+\d*|\d+[a-z]*/g;

/** The lower-case ASCII words of an identifier or phrase, in any case style. */
export function words(text: string): string[] {
  if (/^[a-z/_ -]*$/.test(text)) return text.match(/[a-z]+/g) ?? [];
  const plain = withoutAccents(text).replace(ONE_WORD, (word) => `_${word.toLowerCase()}`);
  return (plain.match(WORD) ?? []).map((word) => word.toLowerCase());
}

export const isAscii = (text: string): boolean => !/[\u0080-\uffff]/.test(text);

export const withoutAccents = (text: string): string =>
  isAscii(text) ? text : text.normalize("NFKD").replace(/\p{M}/gu, "");

export const capitalised = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);

export const pascalCase = (text: string): string => words(text).map(capitalised).join("");

const NOT_PLURAL = /(?:[^s]|ss|us|is|dns|tls|sms|kms|aws|cors|https|kubernetes|redis|nfs|ios|ics|news|series|^.?.s)$/;
const singularOf = memoised((word: string) => pluralize.singular(word));

export const singular = (word: string): string => (NOT_PLURAL.test(word) && word !== "ids" ? word : singularOf(word));

export const isPlural = (word: string): boolean => singular(word) !== word;

/** The phrase with its last word in the singular. */
export function singularPhrase(phrase: readonly string[]): string[] {
  return phrase.map((word, index) => (index === phrase.length - 1 ? singular(word) : word));
}

/** The phrase with its last word in the plural. */
export function pluralPhrase(phrase: readonly string[]): string[] {
  return phrase.map((word, index) => (index === phrase.length - 1 ? pluralize.plural(word) : word));
}
