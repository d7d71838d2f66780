import { join, relative, sep } from "node:path";
import type { Workspace } from "./workspace.js";

/** The folder directly in SPECS that holds a file, or the file itself if it lies there. */
export const topOf = ({ root }: Workspace, file: string): string =>
  join(root, relative(root, file).split(sep)[0] ?? "");
