import type { Effect } from "../../runtime/contract/index.js";
import { effectOfName, inferEffect, isPlainVerb, isVerb, mainVerbIndex } from "../naming/verbs.js";
import { isPlural, words } from "../naming/words.js";
import { type Endpoint, idWords, isMechanical, segmentsOf } from "./endpoint.js";

const SAFE_METHOD = /^(GET|HEAD|OPTIONS|TRACE|QUERY|SEARCH|PROPFIND)$/;
const REPORT = /^(status|state|history|info|detail|log|summary|count|policy|url)$/;

/** Whether the words name an act. On a GET, `refund_status` and `/transfers` name things, but `/views.open` acts. */
function acts(name: readonly string[]): boolean {
  const index = mainVerbIndex(name);
  const last = name.at(-1) ?? "";
  return isPlainVerb(name[index] ?? "") || isVerb(last) || (index === 0 && !isPlural(last) && !REPORT.test(last));
}

/** From the method, the id and the last segment of the path. The stricter wins. */
export function effectOf(endpoint: Endpoint, summary: string): Effect {
  const { method, path } = endpoint;
  const id = isMechanical(endpoint) ? [] : idWords(endpoint);
  const last = segmentsOf(path).at(-1);
  const segment = last && !last.isParameter ? last.words : [];
  const pathVerb = segment[mainVerbIndex(segment)] ?? "";
  const idVerb = id[mainVerbIndex(id)] ?? "";
  // The id `get_restore_status` shows that `/restore` is a noun.
  const isExplained = isPlainVerb(idVerb) && idVerb !== pathVerb && id.slice(0, -1).includes(pathVerb);
  const inPath = isExplained ? [] : segment;

  if (!SAFE_METHOD.test(method)) {
    return inferEffect(
      method === "DELETE" ? "destructive" : "write",
      id,
      isPlainVerb(pathVerb) || inPath.length === 1 ? inPath : [],
    );
  }
  // What calls itself a read is believed against a word that may be a noun, but not against `/delete`.
  const opening = words(summary)[0]?.replace(/s$/, "") ?? "";
  const claimsToRead = effectOfName(id) === "read" || effectOfName([opening]) === "read" || opening === "return";
  const counts = (name: readonly string[]): boolean =>
    claimsToRead ? isPlainVerb(name[mainVerbIndex(name)] ?? "") : acts(name);
  const isAside = effectOfName(id) === "read" && inPath.length > 1 && mainVerbIndex(inPath) > 0;
  return inferEffect("read", ...[id, isAside ? [] : inPath].filter(counts));
}
