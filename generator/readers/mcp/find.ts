import { attempt } from "../../support/problems.js";
import { DATA_FILE, isReachFile } from "../../support/source/kinds.js";
import { list, record } from "../../support/source/raw.js";
import type { FindApis } from "../reader.js";

/** The tools of a `tools/list` result, with or without the reply around it. */
export function listedTools(value: unknown): unknown[] {
  const result = record(value).result ?? value;
  return list(record(result).tools ?? result);
}

export const findMcpApis: FindApis = (workspace) => {
  const isList = (file: string): boolean =>
    DATA_FILE.test(file) &&
    !isReachFile(file) &&
    !/\.tools\.\w+$/i.test(file) &&
    listedTools(workspace.candidate(file, /inputSchema/)).some(
      (tool) => record(tool).inputSchema && !record(tool).protocol,
    );
  return workspace.files
    .filter((file) => /\.mcp\.json$/i.test(file) || attempt([], () => isList(file)))
    .map((path) => ({
      path,
      read: async (context) => (await import("./read.js")).readMcp(workspace.document(path), workspace, context),
    }));
};
