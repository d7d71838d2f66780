import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { repository } from "../helpers/project.js";
import { startUpstream } from "../helpers/upstream.js";
import { installNpm } from "./support/install.js";
import { npmInstall, run } from "./support/pack.js";

const root = mkdtempSync(join(tmpdir(), "reach-install-"));
afterAll(() => rmSync(root, { recursive: true, force: true }));
let tarball = "";

// From a clone, since packing rebuilds the dist/ that other suites are using.
beforeAll(async () => {
  await run(root, "git", ["clone", "--quiet", repository(), "clone"]);
  symlinkSync(repository("node_modules"), join(root, "clone/node_modules"));
  const packed = await run(join(root, "clone"), "npm", ["pack", "--silent", "--pack-destination", root]);
  tarball = join(root, packed.trim().split("\n").at(-1));
});

const APP = `import { createReach } from "reach-gen/runtime";
import { catalog, getOrderById } from "./generated/index.js";

const reach = createReach({ catalog });
const result = await reach.call(getOrderById, { id: "7" });
console.log(result.ok ? result.data.status : result.error.message);
await reach.close();
`;

test.each([
  ["tarball", () => tarball],
  ["git", () => `git+${pathToFileURL(join(root, "clone"))}`],
])("installed from %s, it generates, type-checks and calls", async (name, source) => {
  const cwd = join(root, name);
  mkdirSync(join(cwd, "specs"), { recursive: true });
  cpSync(repository("specs/shop.openapi.yaml"), join(cwd, "specs/shop.openapi.yaml"));
  writeFileSync(join(cwd, "package.json"), '{ "type": "module" }');
  writeFileSync(join(cwd, "app.ts"), APP);
  await npmInstall(cwd, [source(), "@types/node@20"]);
  expect(await run(cwd, "node_modules/.bin/reach-gen", ["specs", "--verify"])).toContain("5 tools in generated");

  const tsc = repository("node_modules/.bin/tsc");
  const strict = ["app.ts", "--strict", "--target", "es2023", "--types", "node"];
  await run(cwd, tsc, [...strict, "--module", "preserve", "--moduleResolution", "bundler", "--noEmit"]);
  await run(cwd, tsc, [...strict, "--module", "nodenext", "--outDir", "built"]);

  const upstream = await startUpstream(() => ({ status: "shipped" }));
  onTestFinished(upstream.close);
  const shop = { REACH_SHOP_URL: upstream.url, REACH_SHOP_TOKEN: "test-only-token" };
  expect(await run(cwd, process.execPath, ["built/app.js"], shop)).toBe("shipped\n");
  expect(await run(cwd, "node_modules/.bin/reach", ["call", "get_order_by_id", '{"id":"7"}'], shop)).toContain(
    "shipped",
  );

  const esbuild = (...flags) =>
    run(cwd, repository("node_modules/.bin/esbuild"), [
      "app.ts",
      "--bundle",
      "--platform=node",
      "--format=esm",
      ...flags,
    ]);
  await esbuild("--packages=external", "--outfile=app.mjs");
  expect(await run(cwd, process.execPath, ["app.mjs"], shop)).toBe("shipped\n");
  const banner = '--banner:js=const require = (await import("node:module")).createRequire(import.meta.url);';
  await esbuild("--external:@photostructure/sqlite", banner, "--outfile=whole.mjs");
  expect(await run(cwd, process.execPath, ["whole.mjs"], shop)).toBe("shipped\n");
  await esbuild(banner, `--outfile=${join(root, "alone.mjs")}`);
  expect(await run(root, process.execPath, ["alone.mjs"], shop)).toContain("@photostructure/sqlite cannot be loaded");
});

test("publint and Are the Types Wrong find nothing", async () => {
  const bin = join(await installNpm("packaging"), ".bin");
  expect(await run(root, join(bin, "publint"), [tarball, "--strict"])).toContain("All good");
  await run(root, join(bin, "attw"), [tarball, "--profile", "esm-only", "--no-definitely-typed"]);
});

test("a bundle that imports one tool holds no other, and no schema that it does not use", async () => {
  const { outputFiles } = await build({
    stdin: { contents: 'export { getOrder } from "./generated/index.ts";', resolveDir: repository() },
    bundle: true,
    format: "esm",
    write: false,
  });
  expect(outputFiles[0].text.match(/(?<=^ {2}name: ")\w+/gm)).toEqual(["get_order"]);
  expect(outputFiles[0].text.match(/^var \w+/gm)).toEqual(["var getOrder"]);
});
