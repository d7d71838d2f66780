// Reach from its tarball, on other hosts than Node's ES modules. Next.js has a file of its own.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { DatabaseSync } from "@photostructure/sqlite";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { startUsers, USERS_TOKEN } from "../../examples/services/users.js";
import { repository } from "../helpers/project.js";
import { serve } from "../helpers/upstream.js";
import { startServing } from "../runtime/integrations/support.js";
import { command, declared, READ, sql } from "../runtime/transports/support.js";
import { installConda, installNpm } from "./support/install.js";
import { npmInstall, pack, run, USER_ENV } from "./support/pack.js";
import { freePort, startServer } from "./support/process.js";

const root = mkdtempSync(join(tmpdir(), "reach-hosts-"));
afterAll(() => rmSync(root, { recursive: true, force: true }));
const read = (path) => readFileSync(repository(path), "utf8");
const tools = {};

beforeAll(async () => {
  writeFileSync(join(root, "package.json"), "{}");
  [tools.bun, tools.deno, tools.node24, tools.npm] = await Promise.all([
    installConda("bun=1.3.11"),
    installConda("deno=2.8.0"),
    installConda("nodejs=24"),
    installNpm("hosts"),
    pack(root).then((tarball) => npmInstall(root, [tarball, "@types/node@20"])),
  ]);
});

const reachGen = (cwd, ...args) => run(cwd, join(root, "node_modules/.bin/reach-gen"), args);

/** A project with the to-do tools. It finds Reach in the folder above it. */
async function project(files, import_extension = "js") {
  const cwd = mkdtempSync(join(root, "project-"));
  const index = `./generated/index${import_extension === "none" ? "" : `.${import_extension}`}`;
  const all = {
    "specs/todos.openapi.yaml": read("examples/nextjs-chat/specs/todos.openapi.yaml"),
    "specs/reach.overrides.yaml": { output: { import_extension } },
    "app.ts": read("test/fixtures/hosts/app.ts").replace("GENERATED", index),
    ...files,
  };
  for (const [path, content] of Object.entries(all)) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), typeof content === "string" ? content : JSON.stringify(content));
  }
  await reachGen(cwd, "specs");
  return cwd;
}

async function todos() {
  const upstream = await serve(({ method, body }) => (method === "GET" ? [{ title: "tea" }] : JSON.parse(body)));
  const writes = () => upstream.requests.filter(({ method }) => method === "POST").map(({ body }) => `${body}`);
  return { env: { REACH_TODOS_URL: upstream.url }, writes };
}

/** Each step is a new process, so the approval and the write's key have to be in the store. */
async function expectConfirmedWrite(cwd, program, args) {
  const { env, writes } = await todos();
  const step = async (name) => JSON.parse(await run(cwd, program, args, { ...env, STEP: name }));
  expect(await step("ask")).toEqual({ read: [{ title: "tea" }], write: "approval_required" });
  expect(writes()).toEqual([]);
  expect((await step("confirm")).write).toEqual({ title: "milk" });
  expect((await step("again")).write).toEqual({ title: "milk" });
  expect(writes()).toEqual(['{"title":"milk"}']);
}

const main = (app) =>
  `import { step } from "${app}"; step(process.env.STEP ?? "").then((result) => console.log(JSON.stringify(result)));`;

describe.each([
  ["bun", "js", ["run", "--no-install"]],
  ["deno", "ts", ["run", "--allow-all", "--node-modules-dir=manual"]],
])("%s", (host, extension, flags) => {
  const manifest = { "package.json": { type: "module", dependencies: { "reach-gen": "*" } } };

  test("reads, and sends a confirmed write once", async () => {
    const cwd = await project({ ...manifest, "main.ts": main("./app.ts") }, extension);
    await expectConfirmedWrite(cwd, join(tools[host], host), [...flags, "main.ts"]);
  });

  test("knows an unsent write from one in doubt, checks certificates, and has the other protocols", async () => {
    const [cert, key] = ["cert", "key"].map((name) => join(root, `${host}-${name}.pem`));
    const request = "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=reach -addext subjectAltName=IP:127.0.0.1";
    const asLeaf = ["-addext", "basicConstraints=critical,CA:FALSE"];
    execFileSync("openssl", [...request.split(" "), ...asLeaf, "-out", cert, "-keyout", key], { stdio: "pipe" });
    const pem = readFileSync(cert);
    const secure = await serve((_, { socket }) => ({ authorized: socket.authorized }), {
      ca: pem,
      cert: pem,
      key: readFileSync(key),
      requestCert: true,
      rejectUnauthorized: false,
    });
    const plain = await serve(({ url }, response) => {
      if (url === "/dropped") response.destroy();
      if (url === "/zipped")
        response
          .setHeader("content-type", "application/json")
          .setHeader("content-encoding", "gzip")
          .end(gzipSync("[1]"));
    });
    const users = await startUsers();
    onTestFinished(users.close);

    const http = (name, method, origin, more?) =>
      declared(name, { protocol: "http", method, endpoint: `${origin}/${name}` }, {}, more);
    const cwd = await project({
      ...manifest,
      "calls.mjs": read("test/fixtures/hosts/calls.mjs"),
      "more-specs/users.proto": read("specs/users.proto"),
      "more-specs/web.tools.json": [
        http("dropped", "POST", plain.url),
        http("silent", "POST", plain.url, { timeout_ms: 1000 }),
        http("zipped", "GET", plain.url),
      ],
      "more-specs/gone.tools.json": [http("refused", "POST", `http://127.0.0.1:${await freePort()}`)],
      "more-specs/stranger.tools.json": [http("untrusted", "POST", secure.url)],
      "more-specs/partner.tools.json": [http("mutual", "GET", secure.url)],
      "more-specs/db.tools.json": [
        sql("insert", "INSERT INTO notes VALUES (7)"),
        sql("select", "SELECT n FROM notes", {}, READ),
      ],
      "more-specs/shell.tools.json": [command("echo", ["echo", "hello"], {}, READ)],
      "more-specs/reach.overrides.yaml": { apis: { partner: { tls: { ca: cert, cert, key } } } },
    });
    await reachGen(cwd, "more-specs", "--out", "more");
    const db = new DatabaseSync(join(cwd, "notes.db"));
    db.exec("CREATE TABLE notes (n)");
    db.close();

    const names = "dropped silent zipped refused untrusted mutual insert select echo".split(" ");
    const calls = { ...Object.fromEntries(names.map((name) => [name, {}])), get_user_info: { userId: "u_10086" } };
    const env = {
      CALLS: JSON.stringify(calls),
      REACH_DB_URL: "notes.db",
      REACH_USERS_URL: users.url,
      REACH_USERS_TOKEN: USERS_TOKEN,
    };
    expect(JSON.parse(await run(cwd, join(tools[host], host), [...flags, "calls.mjs"], env))).toMatchObject({
      dropped: { error: { code: "outcome_unknown" } },
      silent: { error: { code: "outcome_unknown" } },
      zipped: { data: [1] },
      refused: { error: { code: "upstream_error", status: "ECONNREFUSED" } },
      untrusted: { error: { code: "upstream_error" } },
      mutual: { data: { authorized: true } },
      insert: { ok: true },
      select: { data: [{ n: 7 }] },
      echo: { data: { stdout: "hello\n" } },
      get_user_info: { data: { points: "9007199254740993" } },
    });
    expect(plain.requests.map(({ url }) => url)).toEqual(["/dropped", "/silent", "/zipped"]);
    expect(secure.requests.map(({ url }) => url)).toEqual(["/mutual"]);
  });
});

const COMMONJS = { module: "commonjs", target: "es2022", strict: true, skipLibCheck: true, esModuleInterop: true };

test("a CommonJS project compiles, reads, and sends a confirmed write once", async () => {
  const compilerOptions = { ...COMMONJS, outDir: "built" };
  const cwd = await project({ "package.json": {}, "tsconfig.json": { compilerOptions }, "main.ts": main("./app") });
  await run(cwd, join(tools.npm, ".bin/tsc"), []);
  expect(readFileSync(join(cwd, "built/app.js"), "utf8")).toContain('require("reach-gen/runtime")');
  await expectConfirmedWrite(cwd, process.execPath, ["built/main.js"]);
});

test("Jest, set up as the manual says, reads and sends a confirmed write", async () => {
  const [, config] = /^```js\n(\/\/ jest\.config\.cjs\n.*?)^```/ms.exec(read("docs/guides/hosts.md"));
  const cwd = await project(
    {
      "package.json": {},
      "tsconfig.json": { compilerOptions: { ...COMMONJS, typeRoots: [join(tools.npm, "@types")], types: ["jest"] } },
      "jest.config.cjs": config,
      "app.test.ts": `import { step } from "./app";
        test("it writes", async () => {
          expect(await step("ask")).toEqual({ read: [{ title: "tea" }], write: "approval_required" });
          expect((await step("confirm")).write).toEqual({ title: "milk" });
        }, 120_000);`,
    },
    "none",
  );
  const { env, writes } = await todos();
  const jest = { NODE_OPTIONS: "--experimental-vm-modules", NODE_PATH: tools.npm };
  await run(cwd, join(tools.npm, ".bin/jest"), ["--no-watchman", "--no-cache"], { ...env, ...jest });
  expect(writes()).toEqual(['{"title":"milk"}']);
});

test("a Worker without Node's modules reads and sends a confirmed write through a gateway", async () => {
  const REACH_API_KEY = "test-only-key-of-the-worker";
  const cwd = await project({ "package.json": { type: "module" }, "worker.ts": read("test/fixtures/hosts/worker.ts") });
  const { env, writes } = await todos();
  const gateway = await startServing(["serve"], { cwd, env: { ...USER_ENV, ...env, REACH_API_KEY } });
  onTestFinished(gateway.stop);
  const settings = { name: "todos", main: "worker.ts", compatibility_date: "2025-06-01", send_metrics: false };
  writeFileSync(
    join(cwd, "wrangler.json"),
    JSON.stringify({
      ...settings,
      alias: { ai: repository("node_modules/ai") },
      vars: { REACH_URL: gateway.url, REACH_API_KEY },
    }),
  );

  const [port, inspector] = [await freePort(), await freePort()];
  const url = `http://127.0.0.1:${port}`;
  const args = ["dev", "--local", "--ip=127.0.0.1", `--port=${port}`, `--inspector-port=${inspector}`];
  // The last two keep it from asking Cloudflare for sample data, and npm for a newer version.
  const offline = { XDG_CONFIG_HOME: cwd, CLOUDFLARE_CF_FETCH_ENABLED: "false", WRANGLER_HIDE_BANNER: "true" };
  const worker = await startServer(
    join(tools.node24, "node"),
    [join(tools.npm, "wrangler/wrangler-dist/cli.js"), ...args],
    {
      cwd,
      env: { ...USER_ENV, ...offline },
      readyUrl: url,
      detached: true,
    },
  );
  onTestFinished(worker.stop);

  expect(await (await fetch(url, { method: "POST" })).json()).toMatchObject({
    offered: expect.arrayContaining(["create_todo", "list_todos"]),
    read: { data: [{ title: "tea" }] },
    asked: { error: { code: "approval_required" } },
    write: { data: { title: "milk" } },
  });
  expect(writes()).toEqual(['{"title":"milk"}']);
});
