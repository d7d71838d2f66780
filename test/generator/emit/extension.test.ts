import { expect, test } from "vitest";
import { project } from "../../helpers/project.js";
import { inFolder, object, ref, reply, shop, string } from "../specs.js";

const specs = inFolder(
  shop({ "GET /orders": { responses: reply(ref("Order")) } }, { schemas: { Order: object({ id: string }) } }),
);
const chosen = (import_extension) => ({ "specs/reach.overrides.yaml": { output: { import_extension } } });

test.each([
  ["nothing", {}, "generated", ".js"],
  ["ts", chosen("ts"), "generated", ".ts"],
  ["none", chosen("none"), "generated", ""],
  ["a Next.js app", { "next.config.ts": "" }, "src/generated", ""],
  ["js in a Next.js app", { "next.config.mjs": "", ...chosen("js") }, "generated", ".js"],
  ["a package within a Next.js app", { "next.config.ts": "", "tools/package.json": {} }, "tools/generated", ".js"],
])("with %s, the output's imports end as they must", async (_, files, out, extension) => {
  const user = project({ ...specs, ...files });
  expect(await user.reachGen("specs", "--out", out)).toMatchObject({ status: 0 });
  const imported = Object.values(user.snapshot(out)).flatMap((text) => text.match(/(?<=from "\.\/)[^"]+/g) ?? []);
  expect(new Set(imported)).toEqual(
    new Set(["shop/api", "shop/orders", "shop/types", "types"].map((path) => path + extension)),
  );
});

test("--verify takes .ts imports, and --check notices another extension", async () => {
  const user = project({ ...specs, ...chosen("ts") });
  expect(await user.reachGen("specs", "--verify")).toMatchObject({ status: 0, stderr: "" });
  expect(await user.reachGen("specs", "--check")).toMatchObject({ status: 0 });
  user.write(chosen("none"));
  expect(await user.reachGen("specs", "--check")).toMatchObject({ status: 1 });
});
