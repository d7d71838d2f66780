import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { repository } from "../helpers/project.js";
import { openPage } from "./support/browser.js";
import { installConda } from "./support/install.js";
import { npmInstall, pack, run, USER_ENV } from "./support/pack.js";
import { freePort, startServer } from "./support/process.js";

test("the Next.js example builds from the tarball, and its user approves one write and declines another", async () => {
  const root = mkdtempSync(join(tmpdir(), "reach-nextjs-"));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const cwd = join(root, "chat");
  const filter = (path) => !/nextjs-chat.(node_modules|generated|package-lock.json|\.next|\.reach)$/.test(path);
  cpSync(repository("examples/nextjs-chat"), cwd, { recursive: true, filter });

  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  // AI SDK 7 needs Node 22 or later.
  const env = {
    PATH: `${await installConda("nodejs=24")}${delimiter}${process.env.PATH}`,
    REACH_TODOS_URL: `${url}/api`,
  };
  await npmInstall(cwd, [`reach-gen@file:${await pack(root)}`], env);
  await run(cwd, "npm", ["run", "build"], env);
  const options = { cwd, env: { ...USER_ENV, ...env, PORT: `${port}` }, readyUrl: url };
  onTestFinished((await startServer("node_modules/.bin/next", ["start", "--hostname", "127.0.0.1"], options)).stop);

  const page = await openPage();
  await page.goto(url, { waitUntil: "networkidle" });
  const press = (name) => page.getByRole("button", { name }).click();
  async function say(text) {
    await page.getByLabel("Message").fill(text);
    await press("Send");
  }
  const todos = async () => (await fetch(`${url}/api/todos`)).json();

  await say("add milk");
  await page.getByRole("group").getByText('create_todo {"title":"milk"}').waitFor();
  expect(await page.locator("legend").textContent()).toMatch(/\w/);
  expect(await todos()).toEqual([]);
  await press("Approve");
  await page.getByText('Done: {"title":"milk"}').waitFor();

  await say("add cake");
  await press("Decline");
  await page.getByText("Then I will leave it.").waitFor();
  await say("list");
  await page.getByText('Done: [{"title":"milk"}]').waitFor();
  expect(await todos()).toEqual([{ title: "milk" }]);
  // The no has reached the store, so nobody can still send that write.
  expect(JSON.parse(await run(cwd, "node_modules/.bin/reach", ["approvals", "--format", "json"], env))).toEqual([]);
}, 900_000);
