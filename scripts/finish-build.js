// Runs after tsc. Both steps only shorten the start, which is a large part of most runs.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import Handlebars from "handlebars";

mkdirSync("dist/templates", { recursive: true });
for (const file of readdirSync("templates")) {
  // A checkout on Windows may have turned the line ends.
  const source = readFileSync(`templates/${file}`, "utf8").replaceAll("\r\n", "\n");
  const compiled = Handlebars.precompile(source, { noEscape: true, strict: true });
  writeFileSync(`dist/templates/${file.replace(/hbs$/, "cjs")}`, `module.exports = ${compiled};\n`);
}

// Node takes a millisecond to load a module, and each half has a hundred. Lazy imports stay lazy, and libraries stay out.
function bundle(folder, entryPoints, core) {
  rmSync(`dist/${folder}/chunks`, { recursive: true, force: true });
  return build({
    entryPoints,
    outbase: folder,
    outdir: `dist/${folder}`,
    chunkNames: "chunks/[name]-[hash]",
    // What every run needs then lands in one chunk, instead of one for each set of lazy imports that share it.
    inject: [core],
    ignoreAnnotations: true,
    bundle: true,
    splitting: true,
    packages: "external",
    platform: "node",
    target: "node20.19",
    format: "esm",
  });
}

// Together, so that the `reach` command and what its config imports share one copy of each module.
const { bin, exports } = JSON.parse(readFileSync("package.json", "utf8"));
const runtimeEntries = [bin.reach, ...Object.values(exports).flatMap((entry) => entry.default ?? [])];
const sourceOf = (file) => file.replace("dist/", "").replace(/js$/, "ts");

await bundle("generator", [sourceOf(bin["reach-gen"])], "generator/cli/generate.ts");
await bundle("runtime", runtimeEntries.map(sourceOf), "runtime/index.ts");
