import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { buildSchema, graphqlSync } from "graphql";
import { dump } from "js-yaml";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { pull } from "../../../generator/cli/pull.js";
import { reportingBadInput } from "../../../generator/cli/terminal.js";
import { project, repository } from "../../helpers/project.js";
import { startUpstream } from "../../helpers/upstream.js";
import { object, openapi, ref, reply, string } from "../specs.js";

const spec = (schema = string, more = {}) =>
  JSON.parse(JSON.stringify(openapi({ "GET /orders": { operationId: "listOrders", responses: reply(schema) } }, more)));
const OLD = dump(spec());
const TOKEN = { REACH_SHOP_TOKEN: "test-only-token" };

/** Serves files by path. A function answers for itself. */
async function serving(files) {
  const server = await startUpstream((request, response) => {
    const file = files[request.url];
    return typeof file === "function" ? file(response, request) : (file ?? response.writeHead(404).end());
  });
  onTestFinished(server.close);
  return server;
}
const text = (content) => (response) => response.end(content);

function pulling(shop, files = {}) {
  const made = project({ "specs/reach.overrides.yaml": { apis: { shop } }, ...files });
  const specs = () => {
    const { "specs/reach.overrides.yaml": _, ...rest } = made.snapshot("specs");
    return rest;
  };
  return { ...made, specs, pull: (env = {}) => pullHere(made.cwd, env) };
}

/** The command in this process, which is much quicker than starting one for each case. */
async function pullHere(cwd, env) {
  const output = { stdout: "", stderr: "" };
  vi.spyOn(process, "cwd").mockReturnValue(cwd);
  vi.spyOn(console, "log").mockImplementation((line) => (output.stdout += `${line}\n`));
  vi.spyOn(console, "error").mockImplementation((line) => (output.stderr += `${line}\n`));
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  try {
    return { status: await reportingBadInput(() => pull({ specs: "specs", out: "generated" })), ...output };
  } finally {
    vi.restoreAllMocks();
    vi.unstubAllEnvs();
  }
}

describe("from a URL", () => {
  test("makes an API's first file, byte for byte, and then finds it up to date", async () => {
    const { url } = await serving({ "/v3/api-docs": text(`# Kept.\n${OLD}`) });
    const { pull, specs } = pulling({ source: `${url}/v3/api-docs` });
    expect(await pull()).toEqual({ status: 0, stdout: "shop: 1 file written (specs/shop.yaml).\n", stderr: "" });
    expect(specs()).toEqual({ "specs/shop.yaml": `# Kept.\n${OLD}` });
    expect((await pull()).stdout).toBe("shop: up to date (specs/shop.yaml).\n");
  });

  test("keeps the files that a spec refers to inside the API's folder, and drops them when it stops", async () => {
    const files = { "/api/v1/root.json": spec({ $ref: "../../../../models/order.json" }), "/models/part.json": string };
    const { url } = await serving(files);
    files["/models/order.json"] = object({ part: { $ref: `${url}/models/part.json` } });
    const { pull, specs, write, reachGen, lock } = pulling(
      { source: `${url}/api/v1/root.json` },
      { "specs/shop.openapi.yaml": OLD },
    );
    expect((await pull()).stdout).toBe("shop: 3 files written, 1 removed (specs/shop).\n");
    expect(Object.keys(specs()).sort()).toEqual([
      "specs/shop/api/v1/root.json",
      "specs/shop/models/order.json",
      "specs/shop/models/part.json",
    ]);
    expect((await reachGen("specs")).status).toBe(0);
    expect(JSON.stringify(lock())).toContain('"part"');

    write({ "specs/shop/NOTES.md": "Mine." });
    files["/api/v1/root.json"] = spec();
    expect((await pull()).status).toBe(0);
    expect(Object.keys(specs()).sort()).toEqual(["specs/shop/NOTES.md", "specs/shop/api/v1/root.json"]);
  });

  const whole = dump(spec(ref("Order"), { schemas: { Order: string } }));
  test.each([
    ["an error", (response) => response.writeHead(500).end(OLD), "HTTP 500"],
    ["a web page", text("\n<!DOCTYPE html><title>Sign in</title>"), "is a web page"],
    ["an empty reply", text(""), "is empty"],
    ["JSON that is no spec", { message: "Try later" }, "not a spec"],
    [
      "a lost connection",
      (response) => void response.writeHead(200, { "content-length": 9999 }).write(OLD, () => response.destroy()),
      "/spec.yaml: ",
    ],
    ["YAML that was cut short", text(whole.slice(0, whole.indexOf("components:"))), "points at nothing"],
    ["a missing part", spec({ $ref: "gone.yaml" }), "/gone.yaml: HTTP 404."],
  ])("leaves the old spec after %s", async (_, answer, cause) => {
    const { url } = await serving({ "/spec.yaml": answer });
    const { pull, specs } = pulling({ source: `${url}/spec.yaml` }, { "specs/shop.yaml": OLD });
    const { status, stderr } = await pull();
    expect([status, stderr]).toEqual([1, expect.stringContaining(cause)]);
    expect(specs()).toEqual({ "specs/shop.yaml": OLD });
  });

  test("follows no reference to another origin", async () => {
    const other = await serving({ "/order.json": string });
    const { url } = await serving({ "/spec.json": spec({ $ref: `${other.url}/order.json` }) });
    expect((await pulling({ source: `${url}/spec.json` }).pull()).stderr).toContain(`which is not on ${url}.`);
    expect(other.requests).toEqual([]);
  });
});

describe("the credential", () => {
  const sent = ({ requests }) => requests.map(({ headers }) => headers.authorization);

  test("goes to the API's own origin, and not on through a redirect", async () => {
    const other = await serving({ "/spec.json": spec() });
    const own = await serving({
      "/spec.json": (response) => response.writeHead(302, { location: `${other.url}/spec.json` }).end(),
    });
    expect((await pulling({ source: `${own.url}/spec.json`, base_url: own.url }).pull(TOKEN)).status).toBe(0);
    expect([sent(own), sent(other)]).toEqual([["Bearer test-only-token"], [undefined]]);
  });

  test("does not go to a host that merely has the spec, even once that spec names it", async () => {
    const files = {};
    const host = await serving(files);
    files["/spec.json"] = spec(string, { servers: [{ url: host.url }] });
    const { pull, reachGen } = pulling(
      { source: `${host.url}/spec.json`, auth: { type: "bearer" } },
      { "specs/shop.yaml": OLD },
    );
    await reachGen("specs");
    expect([(await pull(TOKEN)).status, (await pull(TOKEN)).status]).toEqual([0, 0]);
    expect(sent(host)).toEqual([undefined, undefined]);
  });

  test("of the source itself is sent, and its lack is explained", async () => {
    const host = await serving({
      "/s.json": (response, { headers }) => (headers.authorization ? spec() : response.writeHead(401).end()),
    });
    expect((await pulling({ source: `${host.url}/s.json` }).pull(TOKEN)).stderr).toContain('add it to "origins"');
    expect(
      (await pulling({ source: { url: `${host.url}/s.json`, token_env: "DOCS" } }).pull({ ...TOKEN, DOCS: "docs" }))
        .status,
    ).toBe(0);
    expect(sent(host)).toEqual([undefined, "Bearer docs"]);
  });
});

describe("from git", () => {
  function repository(files) {
    const { cwd, write } = project(files);
    symlinkSync("../package.json", join(cwd, "api/link.json"));
    const git = (...args) =>
      execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@example.invalid", ...args], {
        cwd,
        stdio: "pipe",
      });
    const commit = (more = {}) => [write(more), git("add", "api"), git("commit", "-m", "Change")];
    git("init");
    commit();
    return { cwd, git, commit };
  }

  test("takes a ref's files and what they refer to, but no links or overlays", async () => {
    const overlay = { overlay: "1.0.0", actions: [] };
    const { cwd, git, commit } = repository({
      "api/root.json": spec({ $ref: "models/a.json" }),
      "api/models/a.json": string,
      "api/x.json": overlay,
    });
    git("tag", "v1");
    commit({ "api/root.json": "{" });
    for (const paths of ["api", ["api/root.json"]]) {
      const { pull, specs } = pulling({ source: { git: cwd, ref: "v1", paths } });
      expect((await pull()).stderr).toBe("");
      expect(Object.keys(specs()).sort()).toEqual(["specs/shop/models/a.json", "specs/shop/root.json"]);
    }
    expect((await pulling({ source: { git: cwd, paths: "api" } }).pull()).status).toBe(1);
    expect((await pulling({ source: { git: cwd, ref: "v9" } }).pull()).stderr).toContain("git fetch failed");
  });

  test("replaces proto files, and keeps imports that were added by hand", async () => {
    const service = 'syntax = "proto3"; import "vendor/m.proto"; service S { rpc GetM(M) returns (M); }';
    const { cwd } = repository({ "api/new.proto": service });
    const mine = { "specs/shop/vendor/m.proto": 'syntax = "proto3"; message M {}' };
    const { pull, specs } = pulling(
      { source: { git: cwd, paths: "api/*.proto" } },
      { ...mine, "specs/shop/api/old.proto": service },
    );
    expect((await pull()).stderr).toBe("");
    expect(specs()).toEqual({ ...mine, "specs/shop/api/new.proto": service });
  });

  test.each([
    [{ git: "--upload-pack=touch ran" }, 2],
    [{ git: ".", ref: "--upload-pack=touch ran" }, 2],
    [{ git: "ext::touch ran" }, 1],
  ])("refuses %j", async (source, status) => {
    const { pull, cwd } = pulling({ source });
    expect(await pull()).toMatchObject({ status, stderr: expect.stringMatching(/dash|Give a branch|not allowed/) });
    expect(existsSync(join(cwd, "ran"))).toBe(false);
  });
});

describe("by introspection", () => {
  const schema = buildSchema("type Query { b(by: By): Int, a: Int } input By @oneOf { id: ID, name: String }");
  const answering = (refuses) =>
    serving({
      "/graphql": (response, { body }) => {
        const { query } = JSON.parse(body);
        if (!refuses.test(query)) return graphqlSync({ schema, source: query });
        return response.writeHead(400).end('{"errors":[{"message":"Not here."}]}');
      },
    });

  test("saves sorted SDL, with the credential sent", async () => {
    const { url, requests } = await answering(/^$/);
    const { pull, specs } = pulling({ source: { graphql: `${url}/graphql` }, base_url: `${url}/graphql` });
    expect((await pull(TOKEN)).stderr).toBe("");
    expect(specs()["specs/shop.graphql"]).toMatch(/input By @oneOf.*a: Int\n {2}b\(/s);
    expect(requests[0].headers.authorization).toBe("Bearer test-only-token");
  });

  test("keeps the operations that the user wrote", async () => {
    const { url } = await answering(/^$/);
    const [old, mine] = ["type Query { a: Int }", "query Mine { a }"];
    const apart = pulling({ source: `${url}/graphql` }, { "specs/shop/api.gql": old, "specs/shop/ops.graphql": mine });
    expect((await apart.pull()).stdout).toBe("shop: 1 file written (specs/shop/api.gql).\n");
    expect(apart.specs()["specs/shop/ops.graphql"]).toBe(mine);
    const together = pulling({ source: `${url}/graphql` }, { "specs/shop.graphql": `${old} ${mine}` });
    expect((await together.pull()).stderr).toContain("would overwrite your own work");
  });

  test("asks an older server for less, and says when introspection is off", async () => {
    const [older, closed] = [await answering(/isOneOf|specifiedBy/), await answering(/__schema/)];
    expect((await pulling({ source: `${older.url}/graphql` }).pull()).status).toBe(0);
    expect(await pulling({ source: `${closed.url}/graphql` }).pull()).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("Not here."),
    });
  });
});

test("one failure does not stop other APIs, and no source at all is bad input", async () => {
  const { url } = await serving({ "/b.json": spec() });
  const { reachGen, write } = project({
    "specs/reach.overrides.yaml": { apis: { a: { source: `${url}/a.json` }, b: { source: `${url}/b.json` } } },
  });
  expect(await reachGen("pull", "specs")).toMatchObject({ status: 1, stdout: "b: 1 file written (specs/b.json).\n" });
  expect(await reachGen("pull", "specs", "b")).toMatchObject({ status: 0, stdout: "b: up to date (specs/b.json).\n" });
  expect(await reachGen("pull", "specs", "shop")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('There is no API "shop" with a "source". Those that have one are: a, b.'),
  });
  write({ "specs/reach.overrides.yaml": "" });
  expect((await reachGen("pull", "specs")).status).toBe(2);
});

describe("from a path", () => {
  const REFERRING = spec({ $ref: "../models/order.json" });

  test("takes a file, with those in its repository that it refers to", async () => {
    const files = { "server/.git/HEAD": "", "server/api/root.json": REFERRING, "server/models/order.json": string };
    const { pull, specs } = pulling(
      { source: "../server/api/root.json" },
      { ...files, "server/api/other.json": spec() },
    );
    expect((await pull()).status).toBe(0);
    expect(Object.keys(specs()).sort()).toEqual(["specs/shop/api/root.json", "specs/shop/models/order.json"]);
  });

  test("takes a folder, in which proto files keep their paths", async () => {
    const { pull, specs } = pulling(
      { source: "../protos" },
      {
        "protos/shop/v1/key.proto": 'syntax = "proto3"; message Key {}',
        "protos/shop/v1/shop.proto":
          'syntax = "proto3"; import "shop/v1/key.proto"; service Shop { rpc Get(Key) returns (Key); }',
        "protos/README.md": "",
      },
    );
    expect((await pull()).status).toBe(0);
    expect(Object.keys(specs()).sort()).toEqual(["specs/shop/shop/v1/key.proto", "specs/shop/shop/v1/shop.proto"]);
  });

  test.each([
    ["../api/root.json", 'api/root.json refers to "../models/order.json", which is no spec file in api.'],
    ["shop.example/api.json", "There is no specs/shop.example/api.json. A path starts at the overrides file"],
    ["shop.yaml", "It lies in the specs folder already."],
    ["ftp://shop.example/api.json", "http"],
  ])("%s is refused", async (source, message) => {
    const files = { "specs/shop.yaml": OLD, "api/root.json": REFERRING, "models/order.json": string };
    const { pull, specs } = pulling({ source }, files);
    expect((await pull()).stderr).toContain(message);
    expect(specs()).toEqual({ "specs/shop.yaml": OLD });
  });
});

test("a WSDL is pulled with the schemas that it imports by query, again and again", async () => {
  const [wsdl, xsd] = ["orders.wsdl", "common.xsd"].map((file) =>
    readFileSync(repository(`test/fixtures/soap/${file}`), "utf8"),
  );
  const files = { "/Orders.svc?xsd=xsd0": text(xsd), "/Orders.svc?xsd=xsd1": text(xsd) };
  const server = await serving(files);
  const shop = pulling({ source: `${server.url}/Orders.svc?wsdl` });
  for (const part of ["xsd0", "xsd1"]) {
    files["/Orders.svc?wsdl"] = text(wsdl.replace("common.xsd", `${server.url}/Orders.svc?xsd=${part}`));
    expect(await shop.pull()).toMatchObject({ status: 0 });
    expect(shop.specs()).toEqual({
      "specs/shop/Orders.svc.wsdl": wsdl.replace("common.xsd", `Orders.svc-${part}.xsd`),
      [`specs/shop/Orders.svc-${part}.xsd`]: xsd,
    });
  }
  const before = shop.specs();
  files["/Orders.svc?xsd=xsd1"] = text('<?xml version="1.0"?><html>Sign in</html>');
  expect(await shop.pull()).toMatchObject({ status: 1 });
  expect(shop.specs()).toEqual(before);
});
