import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Overrides } from "../config/schema.js";

const NEXT_CONFIGS = ["ts", "mts", "js", "mjs"].map((extension) => `next.config.${extension}`);

/** Whether the package that this folder lies in is a Next.js app. */
function isInNextApp(folder: string): boolean {
  const has = (name: string): boolean => existsSync(join(folder, name));
  if (NEXT_CONFIGS.some(has)) return true;
  return !has("package.json") && folder !== dirname(folder) && isInNextApp(dirname(folder));
}

export function importExtension({ output }: Overrides, out: string): string {
  // Turbopack does not take `./api.js` for `api.ts`.
  const chosen = output?.import_extension ?? (isInNextApp(resolve(out)) ? "none" : "js");
  return chosen === "none" ? "" : `.${chosen}`;
}
