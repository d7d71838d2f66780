import pluralize from "pluralize";

// Capitals inside these are not word breaks.
const ONE_WORD = /OAuth|GraphQL|GitHub|GitLab|OpenAPI|OpenID|IPv[46]|MySQL|PostgreSQL|[A-Z]{2,}s(?![a-z])/g;
const WORD = /[A-Z]+\d*(?![a-z])|[A-Z]?[a-z]+\d*|\d+[a-z]*/g;

/** The lower-case ASCII words of an identifier or phrase, in any case style. */
export function words(text: string): string[] {
  const plain = text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(ONE_WORD, (word) => `_${word.toLowerCase()}`);
  return (plain.match(WORD) ?? []).map((word) => word.toLowerCase());
}

const capitalised = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);

export const pascalCase = (text: string): string => words(text).map(capitalised).join("");

const NOT_PLURAL = /(?:[^s]|ss|us|is|dns|tls|sms|kms|aws|cors|https|kubernetes|redis|nfs|ios|ics|news|series|^.?.s)$/;
const singulars = new Map<string, string>();

export function singular(word: string): string {
  if (NOT_PLURAL.test(word) && word !== "ids") return word;
  const result = singulars.get(word) ?? pluralize.singular(word);
  singulars.set(word, result);
  return result;
}

export const isPlural = (word: string): boolean => singular(word) !== word;

/** The phrase with its last word in the singular. */
export function singularPhrase(phrase: readonly string[]): string[] {
  return phrase.map((word, index) => (index === phrase.length - 1 ? singular(word) : word));
}
