import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { project, repository } from "./helpers/project.js";

const { exports, typesVersions } = JSON.parse(readFileSync(repository("package.json"), "utf8"));
const entries = Object.entries(exports).filter(([, entry]) => entry.types);

test('TypeScript\'s "module": "commonjs", which does not read exports, finds the same types', () => {
  expect(typesVersions["*"]).toEqual(Object.fromEntries(entries.map(([name, { types }]) => [name.slice(2), [types]])));
});

test.each(["runtime", "client", "providers", "agent", "gateway", "mcp"])(
  "CommonJS can require reach-gen/%s",
  (name) => {
    expect(Object.keys(createRequire(import.meta.url)(`reach-gen/${name}`))).not.toEqual([]);
  },
);

test.each(["workerd", "edge-light"])("on %s, createReach is refused with the way that works", async (condition) => {
  const stdin = { contents: 'export { createReach } from "reach-gen/runtime";', resolveDir: project().cwd };
  const { outputFiles } = await build({ stdin, conditions: [condition], bundle: true, write: false, format: "esm" });
  const { createReach } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
  expect(() => createReach({})).toThrow(/cannot run on this host.*reach-gen\/client/);
});

test("all the JavaScript of both halves is of the one build, with its source map", () => {
  const files = readdirSync(repository("dist"), { recursive: true }).filter((file) => file.endsWith(".js"));
  expect(files.length).toBeGreaterThan(entries.length);
  expect(files.filter((file) => !existsSync(repository(`dist/${file}.map`)))).toEqual([]);
});
