// Runs after tsc. Both steps only shorten reach-gen's start, which is a large part of most runs.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import Handlebars from "handlebars";

mkdirSync("dist/templates", { recursive: true });
for (const file of readdirSync("templates")) {
  // A checkout on Windows may have turned the line ends.
  const source = readFileSync(`templates/${file}`, "utf8").replaceAll("\r\n", "\n");
  const compiled = Handlebars.precompile(source, { noEscape: true, strict: true });
  writeFileSync(`dist/templates/${file.replace(/hbs$/, "cjs")}`, `module.exports = ${compiled};\n`);
}

// Node takes over a millisecond to load a module, and the generator has a hundred. Lazy imports stay lazy.
await build({
  entryPoints: ["generator/bin.ts"],
  outdir: "dist/generator",
  chunkNames: "chunks/[name]-[hash]",
  // What every run needs then lands in one chunk, instead of one for each set of lazy imports that share it.
  inject: ["generator/commands/generate.ts"],
  ignoreAnnotations: true,
  bundle: true,
  splitting: true,
  packages: "external",
  platform: "node",
  target: "node20",
  format: "esm",
});
