import { relative, sep } from "node:path";
import { projectOf } from "../../runtime/cli/project.js";
import type { Sources } from "../../runtime/contract/catalog.js";
import { NO_SETTINGS, projectName, settingsDigest } from "../../runtime/contract/sources.js";
import { isFile } from "../support/source/workspace.js";
import { defined, unique } from "../support/util.js";
import type { BuiltApi } from "./build-api.js";

const pathFrom = (folder: string, path: string): string => relative(folder, path).replaceAll(sep, "/");

/** Records the overrides and the tools files, so that the runtime can tell when its catalog is older than they are. */
export function sourcesOf(specs: string, overridesFile: string, apis: readonly BuiltApi[]): Sources {
  const project = projectOf(specs);
  const toolsFiles = apis.flatMap(({ builtTools }) => builtTools[0]?.operation.settings?.locate([]).file ?? []);
  const digests = unique([overridesFile, ...toolsFiles]).map((file) => [
    pathFrom(project, file),
    isFile(file) ? settingsDigest(file) : NO_SETTINGS,
  ]);
  return defined({ project: projectName(project), files: Object.fromEntries(digests) });
}
