import { rmSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";

const root = join(import.meta.dirname, "..");
let count = 0;

/** Everything that these source files export, for a script or a benchmark that needs more than dist/ publishes. */
export async function importSource(...files) {
  const outfile = join(root, ".cache", `source-${process.pid}-${count++}.mjs`);
  const contents = files.map((file) => `export * from "./${file}";`).join("\n");
  const options = { bundle: true, packages: "external", platform: "node", format: "esm" };
  await build({ ...options, stdin: { contents, resolveDir: root }, outfile });
  return import(pathToFileURL(outfile)).finally(() => rmSync(outfile));
}
