import {
  actionOf,
  type Endpoint,
  idWords,
  isMechanical,
  partsOf,
  type Segment,
  segmentsOf,
} from "../../model/http/endpoint.js";
import { verbFirst } from "../../model/naming/phrases.js";
import { effectOfName, isPlainVerb, isVerb, mainVerbIndex } from "../../model/naming/verbs.js";
import { isPlural, singular, singularPhrase } from "../../model/naming/words.js";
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
  // `/archive` is something to fetch, `/star` something to put or delete, and `/upload_sessions` something to create.
  const isAtEdge = index === 0 || index === last.words.length - 1;
  return isPlainVerb(verb) || (method === "POST" && isAtEdge && !isPlural(last.words.at(-1) ?? "")) ? verb : undefined;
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
    const agrees = method === "POST" || method === "GET" || effectOfName([act]) === effectOfName([usual]);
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

/** Candidates for the tool's name. `allMechanical` says that the spec's ids were all made from its paths. */
export function candidateNames(endpoint: Endpoint, allMechanical: boolean): Pick<Operation, "names" | "moreNames"> {
  const { method, path } = endpoint;
  const id = idWords(endpoint);
  const saysNothing =
    id.every((word) => word === method.toLowerCase() || /^\d/.test(word)) ||
    (isMechanical(endpoint) && (allMechanical || method === "POST" || path.includes("{")));
  const isList = method === "GET" && !path.endsWith("}") && isPlural(id.at(-1) ?? "");
  const defaultVerb = method === "POST" || actionOf(path) ? undefined : isList ? "list" : METHOD_VERBS.get(method);
  const fromPath = saysNothing ? nameFromPath(endpoint) : [];
  const [short, full] = saysNothing ? [fromPath, fromPath] : verbFirst(id, defaultVerb);

  // A bare verb such as `list` needs its object even where nothing clashes.
  const isBare =
    short.length === 1 && isVerb(short[0] ?? "") && !/^(log|sign)(in|out)$|^(search|ping)$/.test(short[0] ?? "");
  const best = isBare ? [...short, ...nameFromPath({ method, path: path.replace(/#.*/, "") }).slice(1)] : short;
  return { names: [best, full], moreNames: () => namesWithPath(full, endpoint) };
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
