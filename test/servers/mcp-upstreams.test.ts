import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { userInfo } from "node:os";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { project, repository, runNode, typeErrors } from "../helpers/project.js";
import { scratch } from "../runtime/support.js";
import { caller, HOSTILE } from "../runtime/transports/support.js";
import { installNpm } from "./support/install.js";
import { freePort } from "./support/process.js";

const CHROMIUM = "/usr/bin/chromium";

function installChromium() {
  if (!existsSync(CHROMIUM) && userInfo().uid === 0) {
    const options = { env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" }, maxBuffer: 2 ** 26 };
    execFileSync("apt-get", ["update"], options);
    const flags = ["--yes", "--no-install-recommends", "-o", "DPkg::Lock::Timeout=240"];
    execFileSync("apt-get", ["install", ...flags, "chromium"], options);
  }
  if (!existsSync(CHROMIUM)) throw new Error("This test needs Chromium: sudo apt-get install chromium");
}

test("the filesystem server's tools are all writes until an override says otherwise", async () => {
  const folder = scratch();
  const server = join(await installNpm("mcp-upstreams"), "@modelcontextprotocol/server-filesystem/dist/index.js");
  const files = {
    source: { mcp: { command: [process.execPath, server, folder] } },
    tools: { read_text_file: { effect: "read", result_shape: { text: "content" } } },
  };
  const user = project({ "specs/reach.overrides.yaml": { apis: { files } } });
  expect(await user.reachGen("pull", "specs")).toMatchObject({ status: 0 });
  expect(await user.reachGen("specs")).toMatchObject({ status: 0 });
  expect(await typeErrors(user)).toEqual([]);
  const { tools } = user.lock();
  expect(tools).toHaveLength(JSON.parse(user.read("specs/files.json")).tools.length);
  expect(tools.filter(({ effect }) => effect !== "write").map(({ name }) => name)).toEqual(["read_text_file"]);

  const [path, content] = [join(folder, "-a; $(b).txt"), HOSTILE.join("\n")];
  const unconfirmed = await user.reach("call", "write_file", JSON.stringify({ path, content }));
  expect([JSON.parse(unconfirmed.stdout).error.code, readdirSync(folder)]).toEqual(["approval_required", []]);
  const { data, error } = caller(user.lock());
  await data("write_file", { path, content });
  expect(readFileSync(path, "utf8")).toBe(content);
  expect(await data("read_text_file", { path })).toEqual({ text: content });
  expect(await error("read_text_file", { path: join(folder, "none") })).toMatchObject({ code: "upstream_error" });
});

test("the browser example fills in a form in Chromium, and sends it once it is approved", async () => {
  installChromium();
  const env = { PATH: join(await installNpm("mcp-upstreams"), ".bin") + delimiter + process.env.PATH, HOME: scratch() };
  const port = String(await freePort());
  const copy = (path) => [path, readFileSync(repository(`examples/browser/${path}`), "utf8").replaceAll("4310", port)];
  const user = project(Object.fromEntries(["specs/reach.overrides.yaml", "chromium.json", "fill-form.ts"].map(copy)));
  expect(await user.reachGen("pull", "specs", env)).toMatchObject({ status: 0 });
  expect(await user.reachGen("specs")).toMatchObject({ status: 0 });
  expect(user.lock().tools.map(({ name }) => name)).toEqual(["click", "fill_form", "open_page", "read_page"]);

  const jiti = repository("node_modules/jiti/lib/jiti-cli.mjs");
  const { status, stdout, stderr } = await runNode(jiti, ["fill-form.ts"], { cwd: user.cwd, env });
  expect(status, stderr).toBe(0);
  expect(stdout.match(/The site received: .*/g), stdout).toEqual(["The site received: order=A-17%3B+%3Cb%3E"]);
  expect(stdout).toContain('heading "Thank you"');
  const audit = await user.reach(...stdout.trim().split("\nreach ").at(-1).split(" "), "--format", "json");
  expect(JSON.parse(audit.stdout).map(({ tool, outcome }) => `${tool} ${outcome}`)).toEqual([
    "open_page invalid_arguments",
    "browser_evaluate unknown_tool",
    "open_page ok",
    "fill_form ok",
    "click approval_required",
    "click ok",
    "read_page ok",
  ]);
});
