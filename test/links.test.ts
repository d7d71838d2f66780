import { existsSync, readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { expect, test } from "vitest";
import { repository } from "./helpers/project.js";

const read = (path) => readFileSync(repository(path), "utf8");
const prose = (page) => read(page).replace(/^```[\s\S]*?^```$/gm, "");

// npm always packs these three.
const packed = ["package.json", "README.md", "LICENSE", ...JSON.parse(read("package.json")).files];
const isPacked = (path) => existsSync(repository(path)) && packed.some((entry) => `${path}/`.startsWith(`${entry}/`));

const manual = readdirSync(repository("docs"), { recursive: true })
  .filter((path) => path.endsWith(".md"))
  .map((path) => `docs/${path.replaceAll("\\", "/")}`);

/** As GitHub makes them from headings. */
const anchorsOf = (page) =>
  [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );

const linksOf = (page) =>
  [
    ...prose(page)
      .replace(/`[^`\n]*`/g, "")
      .matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g),
  ].map(([, path, anchor]) => ({ path: path ? posix.join(posix.dirname(page), path) : page, anchor }));

test.each(["README.md", "CHANGELOG.md", ...manual])("%s links only to what the package has", (page) => {
  const broken = linksOf(page).filter(
    ({ path, anchor }) => !isPacked(path) || (anchor !== undefined && !anchorsOf(path).includes(anchor)),
  );
  expect(broken).toEqual([]);
});

test("the README links to every page", () => {
  const linked = linksOf("README.md").map(({ path }) => path);
  expect(manual.filter((page) => !linked.includes(page))).toEqual([]);
});
