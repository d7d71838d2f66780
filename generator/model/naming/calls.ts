import { isAct, isChangeVerb, isOnlyReadVerb, isPlainVerb, isReadVerb, isVerb, mainVerbIndex } from "./verbs.js";

// The names of RPC methods and GraphQL mutations, which have no HTTP method to lend them a verb.

/** At the start of a name these are its verb, though they say nothing certain of its effect. */
const LEADING =
  /^(poll|respond|request|record|report|test|access|commit|acknowledge|ack|scan|pull|push|resolve|stream|batch|bulk|try|force)$/;

/** The position of the word that says what a call does, or -1. */
export function callVerbIndex(name: readonly string[]): number {
  const [first = ""] = name;
  const last = name.at(-1) ?? "";
  // In `ViewDrop` and `ListClear` the first word is the subject.
  if (isReadVerb(first) && !isOnlyReadVerb(first) && isAct(last)) return name.length - 1;
  if (isPlainVerb(first)) return 0;
  // `reportCreate` and `projectUpdateDelete` end in their act, but `PollWorkflowUpdate` and `StartUpdate` do not.
  if (/^(create|delete|add|remove|get|list)$/.test(last)) return name.length - 1;
  if (/^(poll|respond|start|stop|run|trigger|check|validate)$/.test(first)) return 0;
  if (isPlainVerb(last)) return name.length - 1;
  if (LEADING.test(first) || (isVerb(first) && !name.some(isPlainVerb))) return 0;
  if (isVerb(last) && name.length > 1 && !name.slice(0, -2).some(isPlainVerb)) return name.length - 1;
  return mainVerbIndex(name);
}

/** Verbs that may end a name, though they say nothing certain of its effect. */
const TRAILING = /^(connect|translate|retire|claim|snooze|resolve|reorder|calculate|process|fulfill|test)$/;

/** Where a name is known to begin with its subject, as `releaseComplete` does, its verb is the last that there is. */
function trailingVerbIndex(name: readonly string[]): number {
  const usual = callVerbIndex(name);
  if (isPlainVerb(name[usual] ?? "")) return usual;
  const acts = (word: string): boolean => TRAILING.test(word) || isChangeVerb(word);
  const last = name.findLastIndex((word) => acts(word) || (/^(un|re)/.test(word) && acts(word.slice(2))));
  return usual === 0 && last < name.length - 1 ? 0 : last;
}

/** `issueBatchUpdate` is `batch update issue`, and `UserGrantRole` is `grant user role`. */
export function callName(name: readonly string[], verbsTrail = false): string[] {
  const index = verbsTrail ? trailingVerbIndex(name) : callVerbIndex(name);
  if (index <= 0) return [...name];
  const isJoined = (at: number): boolean => /^(or|and)$/.test(name[at] ?? "");
  let start = isJoined(index - 1) && index > 1 ? index - 2 : index;
  if (/^(batch|bulk)$/.test(name[start - 1] ?? "")) start--;
  const end = index + (isJoined(index + 1) ? 3 : 1);
  return [...name.slice(start, end), ...name.slice(0, start), ...name.slice(end)];
}
