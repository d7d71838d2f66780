import {
  effectOfVerb,
  isAct,
  isChangeVerb,
  isOnlyReadVerb,
  isPlainVerb,
  isReadVerb,
  mainVerbIndex,
} from "../naming/verbs.js";
import { isPlural } from "../naming/words.js";
import { type Sign, strictest } from "./evidence.js";
import { foreignVerbs } from "./languages.js";

export type Name = readonly string[];

const REPORT = /^(status|state|history|info|details?|logs?|summary|count|policy|url|preview)$/;
/** Resetting one of these loses data. Resetting a password or a timer is an ordinary write. */
const HOLDS_DATA =
  /^(all|everything|factory|hard|data|database|db|store|storage|schema|table|index|collection|queue|bucket|disk|volume|cluster|instance|system|device|environment|sandbox|workspace|project|tenant|repo|repository|history|state)s?$/;

/** What queues, counters and databases call their changes. They are too often nouns to count anywhere but at the end. */
const STORE_COMMAND = /^(pop|trim|ack|nack|incr|decr|alter|swap|compact|vacuum)$/;

/** Whether a name ends as the name of something to fetch does: `refund_status`, `deploy_keys`. */
export const namesThing = (name: Name): boolean => isPlural(name.at(-1) ?? "") || REPORT.test(name.at(-1) ?? "");

export const isConjunction = (word: string | undefined): boolean => word === "and" || word === "or" || word === "then";

/** What a verb says among these words. A verb that Reach does not know is taken for a write. */
export function verbSign(source: Sign["source"], verb: string, among: Name = []): Sign {
  const isMild = verb === "reset" && !(among.some((word) => HOLDS_DATA.test(word)) && !among.includes("password"));
  return { source, text: verb, effect: isMild ? "write" : (effectOfVerb(verb) ?? "write") };
}

/** The verbs of a name: its main one, and any that is joined to it, as in `get_or_create`. */
function verbsOf(name: Name): string[] {
  const main = mainVerbIndex(name);
  const verb = name[main];
  if (verb === undefined) return [];
  const [next = "", last = ""] = [name[main + 1], name.at(-1)];
  const verbs = [verb];
  // `check_out` and `read_modify_write` only begin like reads.
  if (!isPlainVerb(verb) && /^(in|out)$/.test(next)) verbs.push(`${verb} ${next}`);
  if (!isPlainVerb(verb) && isPlainVerb(next) && next !== "set" && !isUpdateCheck(name)) verbs.push(next);
  // In `clear_list` and `drop_search_index` the reading verb is a noun.
  const [first = ""] = name;
  if (main > 0 && effectOfVerb(first) === "destructive" && !isOnlyReadVerb(verb)) verbs.push(first);
  const isJoined = (word: string, index: number): boolean =>
    isConjunction(name[index - 1]) &&
    (index === main + 2 || isPlainVerb(word) || (isAct(word) && !name.includes("by")));
  // In `view_drop` and `list_member_delete` the first verb is a noun.
  const endsInAct = isReadVerb(verb) ? !isOnlyReadVerb(verb) && isAct(last) : isPlainVerb(last) && isAct(last);
  return [...verbs, ...name.filter(isJoined), ...(endsInAct ? [last] : [])];
}

const isUpdateCheck = ([first, second]: Name): boolean =>
  /^(check|validate|preview)$/.test(first ?? "") && second === "update";

/** What a name says of its effect, if it has a verb. */
export const nameSign = (name: Name, source: Sign["source"] = "name", among = name): Sign | undefined =>
  strictest(verbsOf(name).map((verb) => verbSign(source, verb, among)));

/** For a name that is known to change something: its last word may say that it destroys, as in `get_user_delete`. */
export function destroyingEnd(name: Name, source: Sign["source"] = "name"): Sign | undefined {
  const last = name.at(-1) ?? "";
  return isPlainVerb(last) && isAct(last) ? verbSign(source, last) : undefined;
}

/**
 * For a name that is all there is to go by. Where its reading verb may be a noun, a later verb of change is believed:
 * `ListPush`, `QueryKillAll`.
 */
export function laterChange([first = "", ...rest]: Name): Sign | undefined {
  if (isOnlyReadVerb(first)) return first === "get" && String(rest) === "del" ? verbSign("name", "del") : undefined;
  if (STORE_COMMAND.test(rest.at(-1) ?? "")) return verbSign("name", rest.at(-1) ?? "");
  const counts = (word: string): boolean =>
    namesThing(rest)
      ? !isPlainVerb(first) && effectOfVerb(word) === "destructive"
      : isChangeVerb(word) && word !== "set";
  return strictest(rest.filter(counts).map((word) => verbSign("name", word, rest)));
}

/** What a text in another language says of its effect, if it has a verb that Reach knows. */
export function foreignSign(text: string, source: Sign["source"] = "name"): Sign | undefined {
  return strictest(foreignVerbs(text).map((verb) => verbSign(source, verb)));
}

/** Only a sign of a change. Some sources are believed against a read, but not for one. */
export const ifChange = (sign: Sign | undefined): Sign | undefined => (sign?.effect === "read" ? undefined : sign);
