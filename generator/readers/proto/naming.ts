import pluralize from "pluralize";
import type { Effect } from "../../../runtime/contract/index.js";
import { callName } from "../../model/naming/calls.js";
import { effectOfName, inferEffect, isPlainVerb } from "../../model/naming/verbs.js";
import { words } from "../../model/naming/words.js";
import { lastName, type Method, type Service, scopeOf } from "./model.js";

/** As the whole of a method's name, each of these is something to look at. */
const VIEW = /^(range|status|info|stats|version|health|history)$/;
/** Alone, these say nothing without their service. */
const GENERIC = /^(get|list|find|search|query|read|check|watch|create|add|put|set|update|write|delete|remove)$/;

function serviceWords(service: Service): string[] {
  const all = words(lastName(service.name));
  const telling = all.filter((word) => !/^(service|svc|api|server|grpc|rpc|v\d+)$/.test(word));
  return telling.length > 0 ? telling : all;
}

/** The one thing that a method such as `Status` or `Auth.AuthStatus` shows. */
function viewOf(method: Method, service: Service): string | undefined {
  const subject = serviceWords(service);
  const [only = "", ...others] = words(method.name).filter((word) => !subject.includes(word));
  return others.length === 0 && VIEW.test(only) ? only : undefined;
}

export function candidateNames(method: Method, service: Service): string[][] {
  const subject = serviceWords(service);
  const view = viewOf(method, service);
  const [verb = "", ...rest] = view ? ["get", ...subject, view] : callName(words(method.name));
  const isBare = rest.length === 0 && GENERIC.test(verb) && !subject[0]?.startsWith(verb);
  const nouns = isBare ? subject : rest;
  const isListOfOne = verb === "list" && words(method.name)[0] !== "list" && nouns.length === 1;
  const short = [verb, ...(isListOfOne ? nouns.map((noun) => pluralize.plural(noun)) : nouns)];
  const withService = [verb, ...subject.filter((word) => !rest.includes(word)), ...rest];
  const packageWords = words(scopeOf(service.name));
  return [short, withService, [...withService, ...packageWords.slice(-1)], [...withService, ...packageWords]];
}

function declaredEffect({ idempotency, http }: Method): Effect | undefined {
  if (http.delete !== undefined) return "destructive";
  if (http.put !== undefined || http.patch !== undefined) return "write";
  return idempotency === "NO_SIDE_EFFECTS" || http.get !== undefined ? "read" : undefined;
}

export function effectOf(method: Method, service: Service): Effect {
  const declared = declaredEffect(method);
  if (declared === undefined && viewOf(method, service)) return "read";
  const spelled = words(method.name);
  const name = callName(spelled);
  const [verb = "", next = "", third = ""] = /^(batch|bulk)$/.test(name[0] ?? "") ? name.slice(1) : name;
  const isAct = isPlainVerb(verb) || verb === spelled[0];
  // Only its verbs count against a read: the `Update` of `PollUpdate` is a noun.
  const verbs = name.filter((word, index) => word === verb || [word, name[index - 1]].some(isConjunction));
  if (declared === "read") return inferEffect(declared, isAct ? verbs : []);

  // `CheckIn` and `CompareAndSwap` are no reads.
  const isTurned =
    /^check (in|out)$/.test(`${verb} ${next}`) || (isConjunction(next) && effectOfName([third]) !== "read");
  // Gateways POST whatever has a body, so that outweighs only a verb which may be a noun.
  const isSure = isPlainVerb(verb) || (isAct && method.http.post === undefined && verb !== "export");
  const reads = isSure && !isTurned && effectOfName([verb]) === "read";
  return reads ? inferEffect(declared ?? "read", verbs) : inferEffect(declared ?? "write", name);
}

const isConjunction = (word: string | undefined): boolean => word === "and" || word === "or";
