import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project } from "../../helpers/project.js";
import { inFolder, shop } from "../specs.js";

const specs = inFolder(shop({ "GET /orders": {} }));
const UP_TO_DATE = { status: 0, stdout: "No drift. The output is up to date.\n" };

test("the lock is marked as generated, and nothing else is", async () => {
  const { reachGen, read } = project(specs);
  await reachGen("specs", "--out", "src/tools");
  expect(read("src/tools/.gitattributes").match(/^[^#\n].*/gm)).toEqual(["/reach.lock.json linguist-generated=true"]);
});

test("a user's own .gitattributes is kept, and is no drift", async () => {
  const { reachGen, read, write } = project({ ...specs, "generated/.gitattributes": "*.ts eol=lf\n" });
  expect((await reachGen("specs")).status).toBe(0);
  expect(await reachGen("specs", "--check")).toMatchObject(UP_TO_DATE);
  write(inFolder(shop({ "GET /users": {} })));
  expect((await reachGen("specs")).stdout).toContain("1 removed");
  expect(read("generated/.gitattributes")).toBe("*.ts eol=lf\n");
});

test("output without one passes the check, and gets one when it is generated again", async () => {
  const { cwd, reachGen, read } = project(specs);
  await reachGen("specs");
  rmSync(join(cwd, "generated/.gitattributes"));
  expect(await reachGen("specs", "--check")).toMatchObject(UP_TO_DATE);
  expect((await reachGen("specs")).stdout).toContain("1 file written");
  expect(read("generated/.gitattributes")).toContain("/reach.lock.json linguist-generated=true\n");
});
