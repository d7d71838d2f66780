import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { installNpm } from "./install.js";

export const ENGLISH = "Xenova/all-MiniLM-L6-v2";

/** Puts the built package into a project, beside the optional peer for local models. Gives its dist/ folder. */
export async function installWithTransformers(project: string): Promise<string> {
  const [repository, installed] = [join(import.meta.dirname, "../../.."), join(project, "node_modules/reach-gen")];
  mkdirSync(installed, { recursive: true });
  for (const part of ["dist", "package.json"])
    cpSync(join(repository, part), join(installed, part), { recursive: true });
  symlinkSync(join(repository, "node_modules"), join(installed, "node_modules"));
  symlinkSync(join(await installNpm("transformers"), "@huggingface"), join(project, "node_modules/@huggingface"));
  return join(installed, "dist");
}
