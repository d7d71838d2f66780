import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const root = dirname(createRequire(import.meta.url).resolve("reach-gen/package.json"));

/** A file that ships with Reach. */
export const packageFile = (...steps: string[]): string => join(root, ...steps);
