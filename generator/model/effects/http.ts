import { actionOf, type Endpoint, idWords, isMechanical, segmentsOf } from "../http/endpoint.js";
import { effectOfVerb, isChangeVerb, isPlainVerb, isVerb, mainVerb, mainVerbIndex } from "../naming/verbs.js";
import { protocolSign, type Sign } from "./evidence.js";
import { destroyingEnd, foreignSign, ifChange, type Name, nameSign, namesThing, verbSign } from "./names.js";
import { actionSign } from "./parameters.js";
import { saysItReads, summarySign } from "./summary.js";

const SAFE_METHOD = /^(GET|HEAD|OPTIONS|TRACE|QUERY|SEARCH|PROPFIND)$/;
/** On a GET these mostly compute or check something. */
const DOUBTFUL = /^(generate|convert|authorize)$/;

const reads = (name: Name): boolean => nameSign(name)?.effect === "read";

/** Whether the words name an act. On a GET, `refund_status` and `/transfers` name things, but `/views.open` acts. */
function acts(name: Name): boolean {
  if (isPlainVerb(mainVerb(name)) || isVerb(name.at(-1) ?? "")) return true;
  return mainVerbIndex(name) === 0 && !namesThing(name);
}

/** The words of the path's last segment, or of a lone verb that only parameters follow, as in `/delete/{id}`. */
function endOfPath(path: string): Name {
  const segments = segmentsOf(path);
  const last = segments.findLast((segment) => !segment.isParameter);
  if (last === segments.at(-1)) return last?.words ?? [];
  const [word = "", ...more] = last?.words ?? [];
  // `/set/{id}` names a thing.
  const isVerbAlone = more.length === 0 && word !== "set" && isPlainVerb(word) && isChangeVerb(word);
  return isVerbAlone && !DOUBTFUL.test(word) ? [word] : [];
}

/** What the id and the end of the path say. */
function nameSigns({ method, path }: Endpoint, id: Name, claimsToRead: boolean): (Sign | undefined)[] {
  const end = endOfPath(path);
  const [pathVerb, idVerb] = [mainVerb(end), mainVerb(id)];
  // The id `get_restore_status` shows that `/restore` is a noun.
  const isExplained = isPlainVerb(idVerb) && idVerb !== pathVerb && id.slice(0, -1).includes(pathVerb);
  const inPath = isExplained ? [] : end;
  // In `/database/reset`, the segment before the verb is its object.
  const among = segmentsOf(path)
    .slice(-2)
    .flatMap((segment) => segment.words);

  if (!SAFE_METHOD.test(method)) {
    const pathActs = isPlainVerb(pathVerb) || inPath.length === 1;
    const ofPath = pathActs ? [nameSign(inPath, "path", among), destroyingEnd(inPath, "path")] : [];
    return [nameSign(id), destroyingEnd(id), ...ofPath];
  }
  // If the id or summary says that it reads, a verb that may be a noun is ignored. `/delete` and `/reset` still count.
  const counts = (name: Name): boolean =>
    claimsToRead ? isPlainVerb(mainVerb(name)) || effectOfVerb(name.at(-1) ?? "") === "destructive" : acts(name);
  // Under the id `getSubscriptions`, `/group_update` and `/update_groups` are things.
  const isThing = mainVerbIndex(inPath) > 0 || (namesThing(inPath) && effectOfVerb(pathVerb) !== "destructive");
  const isAside = reads(id) && inPath.length > 1 && isThing;
  return [
    counts(id) ? nameSign(id) : undefined,
    !isAside && counts(inPath) ? nameSign(inPath, "path", among) : undefined,
  ];
}

/** Verbs of other languages, in an id or a last segment that has no English one. */
function foreignSigns({ path, operationId = "" }: Endpoint, id: Name): (Sign | undefined)[] {
  const segment = /([^/{}]+)(\/\{[^/]*)*\/?$/.exec(path.slice(-200))?.[1] ?? "";
  return [
    isPlainVerb(id[0] ?? "") ? undefined : ifChange(foreignSign(operationId.slice(0, 200))),
    ifChange(foreignSign(segment, "path")),
  ];
}

/** Not `deletedusers`, `removers` or `undelete`. */
const GLUED =
  /^(delete|remove|destroy|purge|erase|revoke)(?:(?![dr])|(?=d(?:omain|ata|evice|oc|ir)|r(?:e[cps]|o[luw]|ule)))[a-z]{3,}$|^(?!(?:get|can|is|has|auto|on|undo))[a-z]{3,}(?<!un)(delete)$/;

/** A destroying verb in a name that has no word breaks, such as `deleteuser.php`. */
function gluedSign([word = "", ...rest]: Name, source: Sign["source"]): Sign | undefined {
  const [, leading, verb = leading] = rest.every((one) => /^(php|aspx?|jsp|json|do)$/.test(one))
    ? (GLUED.exec(word) ?? [])
    : [];
  return verb ? verbSign(source, verb) : undefined;
}

/** An endpoint that runs a command or passes a request on, as Kubernetes' GET `exec` and `proxy` do, can do anything. */
function tunnelSign({ path, operationId = "" }: Endpoint, summary: string, claimsToRead: boolean): Sign | undefined {
  const [, word, rest] =
    /\}\/(exec|port-?forward|proxy)(\/\{[^/]*\})?\/?$/i.exec(path) ??
    /\/(proxy)(\/.*\{\W?path\W?\})$/i.exec(path) ??
    [];
  // Elsewhere `/proxy` is often a setting.
  const isSetting =
    word === "proxy" &&
    claimsToRead &&
    !/path/i.test(rest ?? "") &&
    ![operationId, summary].some((one) => /^connect/i.test(one));
  // `/exec/{id}` is a record of a command.
  const isRecord = word !== "proxy" && rest !== undefined && !/path/i.test(rest);
  return word && !isSetting && !isRecord ? { source: "path", text: word, effect: "destructive" } : undefined;
}

/** The call that the path's own query selects, as in `/?Action=StopServer` or `/api?method=photos.delete`. */
function fixedActionSigns(path: string): (Sign | undefined)[] {
  const action = actionOf(path);
  // Where every call may be a GET, the method says nothing.
  if (action) return [actionCallSign(action)];
  return [...path.matchAll(/[?#&]([\w-]+)=([^&#]+)/g)].map(([, name = "", value]) => actionSign(name, value));
}

function actionCallSign(action: Name): Sign {
  const sign = nameSign(action, "path");
  return sign && sign.text !== "export" ? sign : { source: "path", text: action.join(" "), effect: "write" };
}

/** What an HTTP operation's method and words say of its effect. */
export function endpointSigns(endpoint: Endpoint, summary: string, description = ""): (Sign | undefined)[] {
  const { method, path } = endpoint;
  const id = isMechanical(endpoint) ? [] : idWords(endpoint);
  const claimsToRead = reads(id) || saysItReads(summary || description);
  const isSafe = SAFE_METHOD.test(method);
  const named = [...nameSigns(endpoint, id, claimsToRead), ...foreignSigns(endpoint, id), ...fixedActionSigns(path)];
  // Under a summary that says "get", a description that does not has most often been copied from a neighbour.
  const isCopied = saysItReads(summary) && !saysItReads(description);
  const texts = summary && (!isSafe || isCopied) ? [summary] : [summary, description];
  return [
    protocolSign(method, isSafe ? "read" : method === "DELETE" ? "destructive" : "write"),
    ...named,
    gluedSign(id, "name") ?? (claimsToRead ? undefined : gluedSign(endOfPath(path), "path")),
    tunnelSign(endpoint, summary || description, claimsToRead || !isSafe),
    ...texts.map((text) => summarySign(text, named)),
  ];
}
