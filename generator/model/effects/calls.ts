import { isEmpty } from "../../support/util.js";
import { callName } from "../naming/calls.js";
import { isAct, isPlainVerb, isReadVerb, isVerb } from "../naming/verbs.js";
import { words } from "../naming/words.js";
import { type Judgement, protocolSign, type Sign, weigh } from "./evidence.js";
import {
  destroyingEnd,
  foreignSign,
  ifChange,
  isConjunction,
  laterChange,
  nameSign,
  namesThing,
  verbSign,
} from "./names.js";
import { summarySign } from "./summary.js";

/** An RPC method, a SOAP operation or anything else whose name is the main thing to go by. */
export interface Call {
  name: string;
  description?: string;
  /** What its protocol says, if anything. */
  declared?: Sign;
  /** A gateway POSTs it. Gateways POST whatever has a body, so that outweighs only a verb which may be a noun. */
  isPosted?: boolean;
}

function signsOfName({ name: text, declared, isPosted }: Call): (Sign | undefined)[] {
  const spelled = words(text);
  const name = callName(spelled);
  const phrase = /^(batch|bulk)$/.test(name[0] ?? "") ? name.slice(1) : name;
  const [verb = "", next = "", third = ""] = phrase;
  const foreign = isPlainVerb(spelled[0] ?? "") ? undefined : ifChange(foreignSign(text));
  const isVerbHere = isPlainVerb(verb) || isAct(verb) || verb === spelled[0];
  // Only its verbs count against a read: the `Update` of `PollUpdate` is a noun.
  const isJoined = (word: string, index: number): boolean =>
    isConjunction(phrase[index - 1]) && (index === 2 || isVerb(word));
  const verbs = [verb, ...phrase.filter(isJoined).flatMap((word) => ["and", word])];
  if (declared?.effect === "read") return [isVerbHere ? nameSign(verbs) : undefined, foreign];

  // `CheckIn` and `CompareAndSwap` are no reads, and an export is as likely to send data as to fetch it.
  const isTurned = /^check (in|out)$/.test(`${verb} ${next}`) || (isConjunction(next) && !isReadVerb(third));
  const isSure = isPlainVerb(verb) || (isVerbHere && !isPosted && verb !== "export");
  const reads = isSure && !isTurned && isReadVerb(verb);
  if (reads) return [nameSign(verbs), verb === spelled[0] ? laterChange(spelled) : undefined, foreign];
  return [ifChange(nameSign(name)), destroyingEnd(name), foreign];
}

export function callEffect(call: Call): Judgement {
  const named = signsOfName(call);
  return weigh(call.declared, ...named, summarySign(call.description ?? "", named));
}

/** `updateHistory` and `deletedUsers` are things to fetch, but `deleteUser` and `logout` act, even as queries. */
export function queryEffect(field: string, description = ""): Judgement {
  const name = words(field);
  const [first = "", last = ""] = [name[0], name.at(-1)];
  const sign = nameSign(name);
  const leads =
    (isPlainVerb(first) || isAct(first)) &&
    (!namesThing(name) || (isPlainVerb(first) && sign?.effect === "destructive"));
  const trails = isPlainVerb(last) && isAct(last) && !/^(can|is|has|may|viewer|get)$/.test(first);
  return weigh(
    protocolSign("query", "read"),
    leads ? sign : trails ? verbSign("name", last) : undefined,
    isPlainVerb(first) ? undefined : ifChange(foreignSign(field)),
    summarySign(description),
  );
}

/** Whether a write is one only for want of evidence, while its name says that it reads: POST `ListUsers`. */
export function mayOnlyRead({ effect, evidence = {} }: Judgement, name: readonly string[]): boolean {
  const { protocol = "POST", ...others } = evidence;
  if (effect !== "write" || protocol !== "POST" || !isEmpty(others)) return false;
  return callEffect({ name: name.join("_"), isPosted: true }).effect === "read";
}

/** Whether a read has nothing but its name to show for it. */
export const readsByName = ({ effect, evidence = {} }: Judgement): boolean =>
  effect === "read" && String(Object.keys(evidence)) === "name";
