// The order of docs/reference/architecture.md. Type-only and lazy imports count too.
import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { expect, test } from "vitest";
import { repository } from "./helpers/project.js";

/** Each entry may import only from those before it. The generator may also import the runtime. */
const ORDER = [
  ..."util contract net store auth core transports builtins reach.ts index.ts integrations cli bin.ts"
    .split(" ")
    .map((entry) => `runtime/${entry}`),
  ..."support model config readers overrides build emit report drift lint pull cli bin.ts"
    .split(" ")
    .map((entry) => `generator/${entry}`),
];

const entryOf = (file) => file.split("/", 2).join("/");
const protocolOf = (file) => /^(?:runtime\/transports|generator\/readers)\/[^/]+(?=\/)/.exec(file)?.[0];

const imports = ["runtime", "generator"]
  .flatMap((half) => readdirSync(repository(half), { recursive: true }).map((file) => `${half}/${file}`))
  .map((file) => file.replaceAll("\\", "/"))
  .filter((file) => file.endsWith(".ts"))
  .flatMap((file) =>
    [...readFileSync(repository(file), "utf8").matchAll(/(?:from |import |import\(\s*)"(\.[^"]+)"/g)].map(
      ([, path]) => [file, posix.join(posix.dirname(file), path).replace(/\.js$/, ".ts")],
    ),
  );
const lines = (pairs) => pairs.map((pair) => pair.join(" imports "));

test.each(["runtime", "generator"])("%s has only the entries of the layout", (half) => {
  const entries = readdirSync(repository(half)).map((entry) => `${half}/${entry}`);
  expect(entries.sort()).toEqual(ORDER.filter((entry) => entry.startsWith(half)).sort());
});

test("an entry imports only from those before it", () => {
  expect(imports.length).toBeGreaterThan(1000);
  expect(lines(imports.filter(([from, to]) => ORDER.indexOf(entryOf(to)) > ORDER.indexOf(entryOf(from))))).toEqual([]);
});

test("no transport or reader imports another", () => {
  const isSibling = (from, to) => protocolOf(from) && protocolOf(to) && protocolOf(from) !== protocolOf(to);
  expect(lines(imports.filter(([from, to]) => entryOf(from) === entryOf(to) && isSibling(from, to)))).toEqual([]);
});
