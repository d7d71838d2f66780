import { basename, dirname, join } from "node:path";
import { isRecord } from "../../runtime/util/json.js";
import { attempt, displayPath, type Problem } from "../support/problems.js";
import { record } from "../support/source/raw.js";
import { isFile, type Workspace } from "../support/source/workspace.js";
import { OVERRIDES_FILE } from "./load.js";

const NEAR_NAME = /^(reach[._ -]?)?overrides?( ?\(\d+\)| \d+|[ _-]+copy( \d+)?)?(\.(ya?ml|json|txt))+$/i;

/**
 * For a run without overrides: the files that were evidently meant as such. Passing over one would expose
 * every operation, with none of its roles, pins and shapes.
 */
export function strayOverrides(workspace: Workspace, apiNames: readonly string[]): Problem[] {
  const apisIn = (file: string): unknown => attempt([], () => record(workspace.document(file).value).apis);
  const inside = workspace.files.filter((file) => NEAR_NAME.test(basename(file)) && isRecord(apisIn(file)));
  const above = [join(dirname(workspace.root), OVERRIDES_FILE)].filter(
    (file) => isFile(file) && apiNames.some((name) => Object.hasOwn(record(apisIn(file)), name)),
  );
  const usual = displayPath(join(workspace.root, OVERRIDES_FILE));
  return [...inside, ...above].map((file) => ({
    at: { file },
    message: `These overrides would be ignored. Move them to ${usual}, or name them with --overrides.`,
  }));
}
