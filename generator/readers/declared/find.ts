import { dirname } from "node:path";
import { attempt } from "../../support/problems.js";
import { DATA_FILE, isReachFile } from "../../support/source/kinds.js";
import { list, record } from "../../support/source/raw.js";
import type { Workspace } from "../../support/source/workspace.js";
import type { FindApis } from "../reader.js";

const TOOLS_FILE = /\.tools\.(json|ya?ml)$/i;

function isOpenApi(file: string, workspace: Workspace): boolean {
  const { openapi, swagger } = record(workspace.document(file).value);
  return (openapi ?? swagger) !== undefined;
}

function declaresTools(file: string, workspace: Workspace): boolean {
  if (!DATA_FILE.test(file) || isReachFile(file)) return false;
  const value = workspace.candidate(file, /\bprotocol["']?\s*:\s*["']?(http|sql|command)\b/);
  const tools = list(record(value).tools ?? value).map(record);
  return tools.some(({ protocol, name }) => name && /^(http|sql|command)$/.test(String(protocol)));
}

/** `NAME.tools.yaml`, or any file at the top that lists tools with a `protocol`. */
export const findDeclaredApis: FindApis = (workspace) =>
  workspace.files
    .filter(
      (file) =>
        (TOOLS_FILE.test(file) && !attempt([], () => isOpenApi(file, workspace))) ||
        (dirname(file) === workspace.root && attempt([], () => declaresTools(file, workspace))),
    )
    .map((path) => ({
      path,
      read: async (context) => (await import("./read.js")).readDeclared(path, workspace, context),
    }));
