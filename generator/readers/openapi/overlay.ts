import { createRequire } from "node:module";
import { dirname, resolve } from "node:path";
import type * as JsonPath from "jsonpath-rfc9535";
import { isRecord, own, setOwn } from "../../../runtime/util/json.js";
import { attempt, BadInput, type Problem } from "../../support/problems.js";
import type { Document } from "../../support/source/document.js";
import { flag, type Raw, record, text } from "../../support/source/raw.js";
import { fileStem, isFile, type Workspace } from "../../support/source/workspace.js";

interface Match {
  value: unknown;
  parent?: Raw | unknown[];
  key?: string | number;
}

type Fail = (key: string, message: string, drift?: Problem["drift"]) => never;

/** Applies OpenAPI Overlay files to the documents that they repair, in the order of their file names. */
export function applyOverlays(
  overlays: readonly Document[],
  specs: readonly Document[],
  workspace: Workspace,
  problems: Problem[],
): void {
  for (const overlay of overlays) {
    const spec = attempt(problems, () => specOf(overlay, specs, workspace));
    if (!spec) continue;
    separateAliases(spec.value, new Set());
    const { actions } = record(overlay.value);
    if (!Array.isArray(actions)) {
      problems.push({ at: overlay.locate(["actions"]), message: 'An overlay needs a list of "actions".' });
      continue;
    }
    for (const [index, action] of actions.entries()) {
      const fail: Fail = (key, message, drift) => {
        throw new BadInput({ at: overlay.locate(["actions", index, key]), message, drift });
      };
      attempt(problems, () => applyAction(record(action), spec.value, fail));
    }
  }
}

function specOf(overlay: Document, specs: readonly Document[], workspace: Workspace): Document {
  const named = text(record(overlay.value).extends);
  const folder = dirname(overlay.file);
  if (named !== undefined && !URL.canParse(named)) {
    const file = resolve(folder, named);
    if (workspace.contains(file) && isFile(file)) return workspace.document(file);
    const message = `"${named}" is not a file in the specs folder. Give the spec's path, relative to this overlay.`;
    throw new BadInput({ at: overlay.locate(["extends"]), message });
  }
  const beside = specs.filter((spec) => dirname(spec.file) === folder);
  const sameName = beside.filter((spec) => fileStem(spec.file) === fileStem(overlay.file));
  const spec = [sameName, beside, specs].find((candidates) => candidates.length === 1)?.[0];
  if (spec) return spec;
  const message = 'It is not clear which spec this overlay repairs. Set "extends" to the path of that file.';
  throw new BadInput({ at: overlay.locate(["extends"]), message });
}

/** A change at one place must not show at the other places that share its YAML anchor. */
function separateAliases(node: unknown, seen: Set<unknown>): void {
  if (typeof node !== "object" || node === null) return;
  for (const [key, child] of Object.entries(node)) {
    if (typeof child !== "object") continue;
    if (seen.has(child)) setOwn(node as Raw, key, copyOf(child));
    else separateAliases(child, seen.add(child));
  }
}

// Unlike structuredClone, this shares nothing inside the copy.
const copyOf = (value: unknown): unknown => JSON.parse(JSON.stringify(value));

function select(root: unknown, action: Raw, key: "target" | "copy", fail: Fail): Match[] {
  const jsonPath = createRequire(import.meta.url)("jsonpath-rfc9535") as typeof JsonPath;
  const expression = text(action[key]) ?? fail(key, `An action needs a "${key}" that is a JSONPath expression.`);
  const matches = new Map<string, Match>();
  try {
    jsonPath.exec(root as JsonPath.JsonValue, expression, (value, escaped) => {
      const path = escaped.map((step) => (typeof step === "string" ? unescapeStep(step) : step));
      const parent = path.slice(0, -1).reduce<unknown>((node, step) => (node as Raw)[step], root);
      matches.set(
        JSON.stringify(path),
        path.length === 0 ? { value } : { value, parent: parent as Raw, key: path.at(-1) },
      );
    });
  } catch (error) {
    fail(key, `"${expression}" is not RFC 9535 JSONPath: ${(error as Error).message} Quote odd names: $.paths['/a'].`);
  }
  if (matches.size > 0) return [...matches.values()];
  return fail(key, `"${expression}" matches nothing in the spec. Correct or remove this action.`, "stale_override");
}

/** The library gives names as they are spelled inside a normalised path's single quotes. */
const unescapeStep = (step: string): string =>
  JSON.parse(`"${step.replace(/\\.|"/g, (found) => (found === "\\'" ? "'" : found === '"' ? '\\"' : found))}"`);

function applyAction(action: Raw, root: unknown, fail: Fail): void {
  const targets = select(root, action, "target", fail);
  if (flag(action.remove)) {
    // From the back, so that the other matches of a list keep their index.
    for (const { parent, key } of targets.sort((a, b) => (Number(b.key) || 0) - (Number(a.key) || 0))) {
      if (Array.isArray(parent)) parent.splice(Number(key), 1);
      else if (parent && key !== undefined) delete parent[key];
      else fail("target", "The whole document cannot be removed.");
    }
    return;
  }
  let { update } = action;
  if (action.copy !== undefined) {
    const sources = select(root, action, "copy", fail);
    if (sources.length > 1) fail("copy", `"copy" matches ${sources.length} places. Make it match one.`);
    update = copyOf(sources[0]?.value);
  }
  if (update === undefined) fail("target", 'An action needs "update", "copy" or "remove: true".');
  for (const { value, parent, key } of targets) {
    if (isRecord(value) && !isRecord(update)) fail("update", "The target is a map, so the update must be one.");
    const result = merged(value, copyOf(update));
    if (parent) setOwn(parent as Raw, String(key), result);
  }
}

function merged(target: unknown, update: unknown): unknown {
  if (Array.isArray(target)) return target.concat(update);
  if (!isRecord(target) || !isRecord(update)) return update;
  for (const [key, value] of Object.entries(update)) {
    const old = own(target, key);
    setOwn(target, key, Array.isArray(old) && !Array.isArray(value) ? value : merged(old, value));
  }
  return target;
}
