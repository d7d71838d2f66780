import type { Effect } from "../../../runtime/contract/index.js";
import { actionOf, type Endpoint, idWords, isMechanical, segmentsOf } from "../http/endpoint.js";
import { effectOfName, inferEffect, isPlainVerb, isVerb, mainVerb, mainVerbIndex, stricter } from "../naming/verbs.js";
import { isPlural, words } from "../naming/words.js";

type Name = readonly string[];

const SAFE_METHOD = /^(GET|HEAD|OPTIONS|TRACE|QUERY|SEARCH|PROPFIND)$/;
const REPORT = /^(status|state|history|info|detail|log|summary|count|policy|url)$/;
/** What makes a noun or an adjective of a verb: `updates`, `deleted`, `settings`, `address`. */
const ENDING = /^(s|e?d|r|[a-z]?(ed|er|ing|able|ment|ance|al|ion|ress)s?)$/;
/** On a GET these mostly compute or check something, so only a sure sign makes writes of them. */
const DOUBTFUL = /^(generate|convert|authorize)$/;

const surelyChanges = (word: string): boolean =>
  isPlainVerb(word) && effectOfName([word]) !== "read" && !DOUBTFUL.test(word);

/** Whether the words name an act. On a GET, `refund_status` and `/transfers` name things, but `/views.open` acts. */
function acts(name: Name): boolean {
  const last = name.at(-1) ?? "";
  if (isPlainVerb(mainVerb(name)) || isVerb(last)) return true;
  return mainVerbIndex(name) === 0 && !isPlural(last) && !REPORT.test(last);
}

/** The words of the path's last segment, or of a lone verb that only parameters follow, as in `/delete/{id}`. */
function endOfPath(path: string): Name {
  const segments = segmentsOf(path);
  const last = segments.findLast((segment) => !segment.isParameter);
  if (last === segments.at(-1)) return last?.words ?? [];
  const [word = "", ...more] = last?.words ?? [];
  // `/set/{id}` names a thing.
  return more.length === 0 && word !== "set" && surelyChanges(word) ? [word] : [];
}

/** From the method, the id and the end of the path. The stricter wins. */
function effectOfNames(endpoint: Endpoint, id: Name, opening: string): Effect {
  const { method, path } = endpoint;
  const end = endOfPath(path);
  const [pathVerb, idVerb] = [mainVerb(end), mainVerb(id)];
  // The id `get_restore_status` shows that `/restore` is a noun.
  const isExplained = isPlainVerb(idVerb) && idVerb !== pathVerb && id.slice(0, -1).includes(pathVerb);
  const inPath = isExplained ? [] : end;

  if (!SAFE_METHOD.test(method)) {
    const pathActs = isPlainVerb(pathVerb) || inPath.length === 1;
    return inferEffect(method === "DELETE" ? "destructive" : "write", id, pathActs ? inPath : []);
  }
  // What calls itself a read is believed against a word that may be a noun, but not against `/delete`.
  const claimsToRead = effectOfName(id) === "read" || effectOfName([opening]) === "read" || opening === "return";
  const counts = (name: Name): boolean => (claimsToRead ? isPlainVerb(mainVerb(name)) : acts(name));
  const isAside = effectOfName(id) === "read" && inPath.length > 1 && mainVerbIndex(inPath) > 0;
  return inferEffect("read", ...[id, isAside ? [] : inPath].filter(counts));
}

/** Summaries are often copied from a neighbour, so their verb counts only where a name has it too: `/deleteuser`. */
function isEchoed(verb: string, id: Name, path: string): boolean {
  const names = [...id, ...segmentsOf(path).flatMap((segment) => (segment.isParameter ? [] : segment.words))];
  return names.some((word) => word.startsWith(verb) && !ENDING.test(word.slice(verb.length)));
}

export function effectOf(endpoint: Endpoint, summary: string): Effect {
  const opening = words(summary.slice(0, 40))[0]?.replace(/s$/, "") ?? "";
  const id = isMechanical(endpoint) ? [] : idWords(endpoint);
  const named = effectOfNames(endpoint, id, opening);
  // Where every call may be a GET, the method says nothing.
  const action = actionOf(endpoint.path);
  const effect = action ? stricter(named, inferEffect(undefined, action)) : named;

  const said = surelyChanges(opening) ? inferEffect(effect, [opening]) : effect;
  return said !== effect && isEchoed(opening, id, endpoint.path) ? said : effect;
}
