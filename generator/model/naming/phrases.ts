import { isPlainVerb, mainVerbIndex } from "./verbs.js";
import { singular, singularPhrase } from "./words.js";

const PREPOSITION = /^(for|by|in|of|from|to|with|on|at|as)$/;
const MODIFIER = /^(batch|bulk)$/;

/**
 * Puts a name's verb first: `issues create comment` becomes `create issue comment`. Gives a short form and one that
 * keeps every word as it is. A name without a verb takes `defaultVerb`, if there is one.
 */
export function verbFirst(name: readonly string[], defaultVerb?: string): [short: string[], full: string[]] {
  const [short, full] = reorder(name, defaultVerb);
  const isFiller = (word: string, index: number): boolean =>
    word === short[index - 1] || (/^(a|an|the)$/.test(word) && index < short.length - 1);
  return [short.filter((word, index) => !isFiller(word, index)), full];
}

function reorder(name: readonly string[], defaultVerb: string | undefined): [string[], string[]] {
  const index = mainVerbIndex(name);
  const verb = name[index];
  if (verb === undefined || index === 0 || (index === 1 && MODIFIER.test(name[0] ?? ""))) {
    // In `getorderbyid` the verb is there, only not as a word.
    const lacksVerb = verb === undefined && defaultVerb && !name[0]?.startsWith(defaultVerb);
    const whole = lacksVerb ? [defaultVerb, ...name] : [...name];
    return [whole, whole];
  }
  const joined = /^(or|and)$/.test(name[index + 1] ?? "") && isPlainVerb(name[index + 2] ?? "");
  const start = MODIFIER.test(name[index - 1] ?? "") ? index - 1 : index;
  const end = index + (joined ? 3 : 1);
  const [before, verbs, after] = [name.slice(0, start), name.slice(start, end), name.slice(end)];
  if (after[0] === "all") verbs.push(...after.splice(0, 1));

  const repeated = new Set(after.map(singular));
  const subject = before.filter((word) => !repeated.has(singular(word)) && !/^(and|or)$/.test(word));
  const isObject = after.length === 0 || PREPOSITION.test(after[0] ?? "");
  const many =
    isObject && (/^(list|search|find|count)$/.test(verb) || verbs.some((word) => /^(all|batch|bulk)$/.test(word)));
  return [
    [...verbs, ...(many ? subject : singularPhrase(subject)), ...after],
    [...verbs, ...before, ...after],
  ];
}
