import type { Judgement } from "../../model/effects/evidence.js";
import { isConjunction } from "../../model/effects/names.js";
import {
  actionOf,
  type Endpoint,
  idWords,
  isMechanical,
  isSwashbuckle,
  partsOf,
  type Segment,
  segmentsOf,
} from "../../model/http/endpoint.js";
import { verbFirst } from "../../model/naming/phrases.js";
import {
  effectOfVerb,
  isChangeVerb,
  isOnlyReadVerb,
  isPlainVerb,
  isReadVerb,
  isVerb,
  mainVerbIndex,
} from "../../model/naming/verbs.js";
import { isPlural, pluralPhrase, singular, singularPhrase, words } from "../../model/naming/words.js";
import { isEmpty } from "../../support/util.js";
import type { Operation } from "../reader.js";

const METHOD_VERBS = new Map(
  Object.entries({ GET: "get", POST: "create", PUT: "update", PATCH: "update", DELETE: "delete", HEAD: "check" }),
);

/** The verb of a last segment that names an act, as in `/charges/{id}/capture` or `/user/setPassword`. */
function actOf(method: string, last: Segment | undefined): string | undefined {
  if (!last || last.isParameter) return undefined;
  const index = mainVerbIndex(last.words);
  const verb = last.words[index];
  if (verb === undefined) return undefined;
  // A `/reading-list` or a `/saved-search` is a thing, and to POST `/read` marks something as read.
  const isThing = index > 0 ? isReadVerb(verb) && !isOnlyReadVerb(verb) : last.text === "read";
  if (isThing && method !== "GET") return undefined;
  // `/archive` is something to fetch, `/star` something to put or delete, and `/upload_sessions` something to create.
  const isAtEdge = index === 0 || index === last.words.length - 1;
  const checks = method === "GET" && index === 0 && last.words.length > 1 && /^(check|validate)$/.test(verb);
  return checks || isPlainVerb(verb) || (method === "POST" && isAtEdge && !isPlural(last.words.at(-1) ?? ""))
    ? verb
    : undefined;
}

function nameFromPath({ method, path }: Endpoint): string[] {
  const segments = segmentsOf(path);
  const last = segments.at(-1);
  const act = actOf(method, last);
  const nouns = (act ? segments.slice(0, -1) : segments).flatMap((segment, index) => {
    if (segment.isParameter) return [];
    return segments[index + 1]?.isParameter ? singularPhrase(segment.words) : segment.words;
  });
  const usual = METHOD_VERBS.get(method) ?? method.toLowerCase();
  if (act && last) {
    const agrees = method === "POST" || method === "GET" || effectOfVerb(act) === effectOfVerb(usual);
    const object = last.words.filter((word) => word !== act);
    if (!agrees) return [usual, ...nouns, ...last.words];
    const repeated = new Set(object.map(singular));
    const isRepeated = nouns.some((noun) => repeated.has(singular(noun)));
    return object.length === 0 ? [act, ...nouns] : [act, ...(isRepeated ? [] : singularPhrase(nouns)), ...object];
  }
  if (method === "POST") return [last?.isParameter ? "update" : "create", ...singularPhrase(nouns)];
  const isList = method === "GET" && !last?.isParameter && isPlural(nouns.at(-1) ?? "");
  return [isList ? "list" : usual, ...(nouns.length > 0 ? nouns : ["root"])];
}

/**
 * Kubernetes puts the API group and its version in every id: `listAppsV1NamespacedDeployment`. They are needed only to
 * settle a clash, and the verb is always first.
 */
function kubernetesNames({ method, path, operationId = "" }: Endpoint): string[][] | undefined {
  const [, group = "", version] = /^\/(?:api|apis\/([^/]+))\/(v\d\w*)\//.exec(path) ?? [];
  if (!version) return undefined;
  const [, verb = "", named = "", rest = ""] =
    new RegExp(`^([a-z]+)([A-Z]\\w*?)V${version.slice(1)}([A-Z]\\w*)$`).exec(operationId) ?? [];
  if (!named || !(group.replace(/\W/g, "") || "core").startsWith(named.toLowerCase())) return undefined;
  const all = words(rest).filter(
    (word, index) => word !== "namespaced" && !(index === 0 && word === method.toLowerCase()),
  );
  const end = all.includes("for") ? all.indexOf("for") : all.length;
  const noun = verb === "list" ? [...pluralPhrase(all.slice(0, end)), ...all.slice(end)] : all;
  const via = verb === "connect" ? ["via", method.toLowerCase()] : [];
  return [
    [verb, ...noun, ...via],
    [verb, ...words(named), ...noun, ...via],
    [verb, ...words(named), version, ...noun, ...via],
    [verb, ...words(named), version, ...words(rest)],
  ];
}

/** Whether the author wrote a word as a verb: `searchOrders`, `Orders_List` and `/orders/list`, but not `readingList`. */
function isWrittenAsVerb(word: string, { path, operationId = "" }: Endpoint): boolean {
  // In `orders_list` it is a verb, and in `reading_list` a noun.
  const pieces = operationId.split(/[./:]|[_-](?=[A-Z]|[a-z]+[_A-Z-])|(?<=s)[_-]/);
  const openings = [...pieces, segmentsOf(path).at(-1)?.text ?? "", ...(actionOf(path) ?? [])];
  return isOnlyReadVerb(word) || openings.some((text) => words(text)[0] === word);
}

/**
 * Keeps a tool that changes something from being named like a read. Only a POST to which its author gave a reading
 * verb, as in `searchOrders`, keeps that: it is a write merely for want of evidence.
 */
function asChange(name: string[], endpoint: Endpoint, { effect, evidence = {} }: Judgement): string[] {
  const [first = "", ...rest] = name;
  // `get_or_create` and `check_in` say it themselves.
  if (effect === "read" || !isReadVerb(first) || isConjunction(rest[0]) || evidence.name?.startsWith(first))
    return name;
  const { protocol, ...signs } = evidence;
  const wasVerb = isWrittenAsVerb(first, endpoint);
  if (protocol === "POST" && isEmpty(signs) && wasVerb) return name;

  const verb = Object.values(signs).find(isChangeVerb) ?? METHOD_VERBS.get(protocol ?? "") ?? "call";
  const id = idWords(endpoint);
  const isNoun = id.includes(first) && (!wasVerb || (!isOnlyReadVerb(first) && id.includes(verb)));
  return [verb, ...(isNoun ? id : rest).filter((word) => word !== verb && word !== endpoint.method.toLowerCase())];
}

/** Candidates for the tool's name. `allMechanical` says that the spec's ids were all made from its paths. */
export function candidateNames(
  endpoint: Endpoint,
  allMechanical: boolean,
  judgement: Judgement,
): Pick<Operation, "names" | "moreNames"> {
  const names = (kubernetesNames(endpoint) ?? usualNames(endpoint, allMechanical)).map((name) =>
    asChange(name, endpoint, judgement),
  );
  return { names, moreNames: () => namesWithPath(names.at(-1) ?? [], endpoint) };
}

function usualNames(endpoint: Endpoint, allMechanical: boolean): string[][] {
  const { method, path } = endpoint;
  const id = idWords(endpoint);
  const saysNothing =
    id.every((word) => word === method.toLowerCase() || /^\d/.test(word)) ||
    isSwashbuckle(endpoint) ||
    (isMechanical(endpoint) && (allMechanical || method === "POST" || path.includes("{")));
  const isList = method === "GET" && !path.endsWith("}") && isPlural(id.at(-1) ?? "");
  const defaultVerb = method === "POST" || actionOf(path) ? undefined : isList ? "list" : METHOD_VERBS.get(method);
  const fromPath = saysNothing ? nameFromPath(endpoint) : [];
  const [short, full] = saysNothing ? [fromPath, fromPath] : verbFirst(id, defaultVerb);

  // A bare verb such as `list` needs its object even where nothing clashes.
  const isBare =
    short.length === 1 && isVerb(short[0] ?? "") && !/^(log|sign)(in|out)$|^(search|ping)$/.test(short[0] ?? "");
  const best = isBare ? [...short, ...nameFromPath({ method, path: path.replace(/#.*/, "") }).slice(1)] : short;
  return [best, full];
}

function namesWithPath(name: readonly string[], { method, path }: Endpoint): string[][] {
  const said = new Set(name.map(singular));
  const fixed = partsOf(path).flatMap((part) => (part.isParameter ? [] : part.words));
  const literals = fixed.filter((word) => !said.has(singular(word)));
  const last = segmentsOf(path).at(-1);
  const by = last?.isParameter ? ["by", ...last.words] : [];
  const spelled = [method.toLowerCase(), ...partsOf(path).flatMap((part) => part.words)];
  if (actionOf(path)) return [[...name, "via", method.toLowerCase()], spelled];
  return [[...name, ...literals], [...name, ...by], [...name, ...literals, ...by], spelled];
}
