// Writes dist/: JavaScript and source maps by esbuild, and the compiled templates. tsc adds the declarations.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import Handlebars from "handlebars";

rmSync("dist", { recursive: true, force: true });

mkdirSync("dist/templates", { recursive: true });
for (const file of readdirSync("templates")) {
  // A checkout on Windows may have turned the line ends.
  const source = readFileSync(`templates/${file}`, "utf8").replaceAll("\r\n", "\n");
  const compiled = Handlebars.precompile(source, { noEscape: true, strict: true });
  writeFileSync(`dist/templates/${file.replace(/hbs$/, "cjs")}`, `module.exports = ${compiled};\n`);
}

const { bin, exports } = JSON.parse(readFileSync("package.json", "utf8"));
const published = [bin, ...Object.values(exports)].flatMap(Object.values).filter((file) => file.endsWith(".js"));
const sources = [...new Set(published)].map((file) => file.replace(/^.*dist\//, "").replace(/js$/, "ts"));

// Node takes a millisecond to load a module, and each half has hundreds. Lazy imports stay lazy, and libraries stay out.
const bundle = (half, more = []) =>
  build({
    // In one bundle, so that the `reach` command and what its config imports share one copy of each module.
    entryPoints: [...sources.filter((file) => file.startsWith(half)), ...more],
    outbase: half,
    outdir: `dist/${half}`,
    chunkNames: "chunks/[name]-[hash]",
    bundle: true,
    splitting: true,
    sourcemap: true,
    packages: "external",
    platform: "node",
    target: "node20.19",
    format: "esm",
  });

await Promise.all([
  bundle("generator"),
  // A worker thread is started by its path, so it keeps a file of its own.
  bundle("runtime", ["runtime/**/*worker.ts"]),
]);
