import type { Effect } from "../../runtime/contract/index.js";
import { verbFirst } from "../naming/phrases.js";
import { inferEffect, isPlainVerb, isVerb, mainVerbIndex, stricter } from "../naming/verbs.js";
import { isPlural, singularPhrase, words } from "../naming/words.js";

export interface Endpoint {
  /** Upper case. */
  method: string;
  path: string;
  operationId?: string;
}

interface Segment {
  words: string[];
  isParameter: boolean;
}

const METHOD_VERBS = new Map(
  Object.entries({ GET: "get", POST: "create", PUT: "update", PATCH: "update", DELETE: "delete", HEAD: "check" }),
);
const SAFE_METHOD = /^(GET|HEAD|OPTIONS|TRACE|QUERY|SEARCH|PROPFIND)$/;
const PREFIX = /^(api|apis|rest|v\d+\w*(\.\d+)*|\d[\d.-]*)$/i;

/** The path's segments, without its `/api/v1` or a `.json`. */
function segmentsOf(path: string): Segment[] {
  const parts = (path.split(/[?#]/)[0] ?? "")
    .replace(/\.(json|xml|\{\w+\})$/, "")
    .split(/\/|(\{[^{}]*\})/)
    .filter(Boolean);
  const start = parts.findIndex((part, index) => !PREFIX.test(part) || index === parts.length - 1);
  return parts
    .slice(start)
    .map((part) => ({ words: words(part), isParameter: part.startsWith("{") }))
    .filter((segment) => segment.words.length > 0);
}

export const pathPrefix = (path: string): string =>
  segmentsOf(path)
    .find((segment) => !segment.isParameter)
    ?.words.join("-") ?? "";

/** The words of a last segment that names an act, as in `/charges/{id}/capture` or `/apps.uninstall`. */
function actionOf(method: string, segments: readonly Segment[]): string[] | undefined {
  const last = segments.at(-1);
  if (!last || last.isParameter) return undefined;
  const index = mainVerbIndex(last.words);
  const verb = last.words[index] ?? "";
  const isAtEdge = index === 0 || index === last.words.length - 1;
  // `/archive` is something to fetch, and `/star` something to put or delete.
  const counts =
    isPlainVerb(verb) ||
    (method === "POST" && isAtEdge && !(last.words.length > 1 && isPlural(last.words.at(-1) ?? "")));
  return index !== -1 && counts ? last.words : undefined;
}

function nameFromPath({ method, path }: Endpoint): string[] {
  const segments = segmentsOf(path);
  const action = actionOf(method, segments);
  const isItem = segments.at(-1)?.isParameter === true;
  const resources = action ? segments.slice(0, -1) : segments;
  const nouns = resources.flatMap((segment, index) => {
    if (segment.isParameter) return [];
    return resources[index + 1]?.isParameter ? singularPhrase(segment.words) : segment.words;
  });
  const usual = METHOD_VERBS.get(method) ?? method.toLowerCase();
  if (action) {
    const verb = action[mainVerbIndex(action)] ?? "";
    const agrees =
      method === "POST" || method === "GET" || inferEffect(undefined, action) === inferEffect(undefined, [usual]);
    const rest = action.filter((word) => word !== verb);
    const subject =
      rest.length === 0
        ? nouns
        : verbFirst([...nouns.filter((noun) => !isVerb(noun)), "get", ...rest])[0].slice(1, -rest.length);
    return agrees ? [verb, ...subject, ...rest] : [usual, ...nouns, ...action];
  }
  if (method === "POST") return [isItem ? "update" : "create", ...singularPhrase(nouns)];
  return [
    method === "GET" && !isItem && isPlural(nouns.at(-1) ?? "") ? "list" : usual,
    ...(nouns.length > 0 ? nouns : ["root"]),
  ];
}

/** Whether the id only spells the method and the path, as `PostChargesChargeRefunds` does. */
export function isMechanical({ method, path, operationId = "" }: Endpoint): boolean {
  const [first, ...rest] = words(operationId);
  const spellings = [words(path), segmentsOf(path).flatMap((segment) => segment.words)];
  return first === method.toLowerCase() && spellings.some((spelling) => spelling.join("") === rest.join(""));
}

/** The id's words, without what frameworks add to it. */
function idWords({ method, path, operationId = "" }: Endpoint): string[] {
  const id = words(operationId).join(" ");
  const route = ` ${[...words(path), method.toLowerCase()].join(" ")}`;
  const bare = id.endsWith(route) ? id.slice(0, -route.length) : id;
  return bare
    .replace(/ using (get|post|put|patch|delete|head|options)( ?\d+)?$/, "")
    .replace(/ controller (?=\w)/, " ")
    .split(" ")
    .filter(Boolean);
}

/** Candidates for the tool's name. `allMechanical` says that the spec's ids were all made from its paths. */
export function candidateNames(endpoint: Endpoint, allMechanical: boolean): string[][] {
  const { method, path } = endpoint;
  const id = idWords(endpoint);
  const saysNothing =
    id.length === 0 ||
    (id.length === 1 &&
      isVerb(id[0] ?? "") &&
      !allMechanical &&
      segmentsOf(path).length > 0 &&
      id[0] === method.toLowerCase()) ||
    (isMechanical(endpoint) && (allMechanical || method === "POST" || path.includes("{")));
  const fromPath = nameFromPath(endpoint);
  const defaultVerb =
    method === "POST" ? undefined : method === "GET" && isPlural(id.at(-1) ?? "") ? "list" : METHOD_VERBS.get(method);
  const [short, full] = saysNothing ? [fromPath, fromPath] : verbFirst(id, defaultVerb);

  const said = new Set(full.flatMap((word) => [word, ...singularPhrase([word])]));
  const unsaid = (phrase: string[]): string[] => phrase.filter((word) => !said.has(singularPhrase([word])[0] ?? word));
  const literals = unsaid(words(path.replace(/\{[^{}]*\}/g, "/")));
  const last = segmentsOf(path).at(-1);
  const by = last?.isParameter ? ["by", ...last.words] : [];
  const place = literals.filter((word) => !saysNothing || /\d/.test(word));
  return [
    short,
    full,
    [...full, ...place],
    [...full, ...by],
    [...full, ...literals, ...by],
    [method.toLowerCase(), ...words(path)],
  ];
}

export function effectOf(endpoint: Endpoint): Effect {
  const { method } = endpoint;
  const declared = SAFE_METHOD.test(method) ? "read" : method === "DELETE" ? "destructive" : "write";
  const id = idWords(endpoint);
  const action = actionOf(method, segmentsOf(endpoint.path)) ?? [];
  if (declared !== "read") return inferEffect(declared, id, action);
  // On a GET, `refund_status` and `/update-history` name things. A verb counts where it can only be one.
  const verb = id[mainVerbIndex(id)] ?? "";
  const idActs =
    isPlainVerb(verb) ||
    id.length === 1 ||
    (verb === id[0] && !/^(status|history|info|details?|logs?)$/.test(id.at(-1) ?? "") && !isPlural(id.at(-1) ?? ""));
  const idReads = !isMechanical(endpoint) && isPlainVerb(verb) && inferEffect(undefined, id) === "read";
  const byPath = idReads && action.length > 1 ? "read" : inferEffect("read", action);
  return stricter(inferEffect("read", idActs ? id : []), byPath);
}
