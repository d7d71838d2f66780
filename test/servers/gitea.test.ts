import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { type Catalog, createReach, type Reach } from "../../runtime/index.js";
import { generateCatalog } from "./support/generate.js";
import { startGitea } from "./support/gitea.js";

const specs = mkdtempSync(join(tmpdir(), "reach-specs-"));
const repo = { owner: "reach", repo: "demo" };
const ISSUES = "/repos/{owner}/{repo}/issues";
let gitea: Awaited<ReturnType<typeof startGitea>>;
let catalog: Catalog;
let reach: Reach;

const connect = (env) =>
  createReach({ catalog, store: ":memory:", env: { REACH_GITEA_URL: gitea.url, ...env }, confirm: () => true });

function invoke(operation: string, args = {}, through = reach) {
  const { name } = catalog.tools.find((tool) => tool.operation === operation);
  return through.invoke({ tool_name: name, arguments: args });
}

async function dataOf(operation: string, args = {}) {
  const result = await invoke(operation, args);
  expect(result.error).toBeUndefined();
  return result.data;
}

/** Asks Gitea itself, without Reach. */
const direct = (url: string) => fetch(new URL(url, gitea.url), { headers: { authorization: `token ${gitea.token}` } });

beforeAll(async () => {
  gitea = await startGitea();
  writeFileSync(join(specs, "gitea.swagger.json"), await (await direct("/swagger.v1.json")).text());
  catalog = await generateCatalog(specs);
  reach = connect({ REACH_GITEA_TOKEN: gitea.token });
  await dataOf("POST /user/repos", { name: repo.repo, private: true, auto_init: true });
  for (const number of [1, 2, 3, 4, 5]) await dataOf(`POST ${ISSUES}`, { ...repo, title: `问题 ${number}` });
});

afterAll(async () => {
  await reach?.close();
  await gitea?.stop();
  rmSync(specs, { recursive: true });
});

test("the repository and its issues exist", async () => {
  expect(await (await direct("/api/v1/repos/reach/demo")).json()).toMatchObject({
    private: true,
    open_issues_count: 5,
  });
});

test("next_page leads through every issue once", async () => {
  const pages = [];
  for (let args = { ...repo, limit: 2 }; args && pages.length < 10; ) {
    const result = await invoke(`GET ${ISSUES}`, args);
    pages.push(result.data.map(({ title }) => title));
    args = result.next_page;
  }
  expect(pages).toEqual([["问题 5", "问题 4"], ["问题 3", "问题 2"], ["问题 1"]]);
});

test("an uploaded file arrives byte for byte", async () => {
  const bytes = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
  const attachment = { base64: bytes.toString("base64"), filename: "größe.zip" };
  const { name, browser_download_url } = await dataOf(`POST ${ISSUES}/{index}/assets`, {
    ...repo,
    index: 1,
    attachment,
  });
  expect(name).toBe("größe.zip");
  expect(Buffer.from(await (await direct(browser_download_url)).arrayBuffer())).toEqual(bytes);
});

test("a file in a folder is committed, and read back as it was written", async () => {
  const file = { ...repo, filepath: "docs/a b.json" };
  const text = '{ "price": 1.0 }\n';
  await dataOf("POST /repos/{owner}/{repo}/contents/{filepath}", { ...file, content: btoa(text) });
  expect(await dataOf("GET /repos/{owner}/{repo}/raw/{filepath}", file)).toBe(text);
});

test("a 404 and a 422 carry Gitea's own words", async () => {
  expect((await invoke(`GET ${ISSUES}/{index}`, { ...repo, index: 99 })).error).toMatchObject({
    code: "upstream_error",
    status: "404",
    retryable: false,
    message: expect.stringMatching(/404 Not Found: not found/),
  });
  expect((await invoke("POST /user/repos", { name: "not a name" })).error).toMatchObject({
    code: "upstream_error",
    status: "422",
    retryable: false,
    message: expect.stringContaining("[Name]: AlphaDashDot"),
  });
});

test("a destructive tool is refused", async () => {
  expect((await invoke("DELETE /repos/{owner}/{repo}", repo)).error.code).toBe("denied");
  expect((await direct("/api/v1/repos/reach/demo")).status).toBe(200);
});

test("a password signs in, and a wrong token is reported without being shown", async () => {
  const basic = connect({ REACH_GITEA_USERNAME: gitea.user, REACH_GITEA_PASSWORD: gitea.password });
  const wrong = connect({ REACH_GITEA_TOKEN: "token not-a-real-token" });
  const [me, refused] = [await invoke("GET /user", {}, basic), await invoke("GET /user", {}, wrong)];
  await Promise.all([basic.close(), wrong.close()]);
  expect(me.data.login).toBe(gitea.user);
  expect(refused.error.status).toBe("401");
  expect(JSON.stringify(refused)).not.toContain("not-a-real-token");
});
