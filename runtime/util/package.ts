import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const require = createRequire(import.meta.url);

/** The path of a file that ships with Reach. */
export const packageFile = (...steps: string[]): string =>
  join(dirname(require.resolve("reach-gen/package.json")), ...steps);

export const packageVersion = (): string => (require("reach-gen/package.json") as { version: string }).version;
