import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createServer } from "node:tls";
import { ServerCredentials } from "@grpc/grpc-js";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { project, repository, runNode } from "../helpers/project.js";
import { serve } from "../helpers/upstream.js";
import { KINDS, kinds } from "../runtime/transports/grpc/harness.js";
import { answer } from "../runtime/transports/mcp-server.js";
import { startSquid } from "./support/squid.js";

/** Only the proxy knows this name, so whatever reaches it went through the proxy. */
const HOST = "api.reach.test";
const PASSWORD = "test-only p@ss/word";
const folder = mkdtempSync(join(tmpdir(), "reach-authority-"));
const pem = (name) => readFileSync(join(folder, `${name}.pem`));
let squid: Awaited<ReturnType<typeof startSquid>>;

/** A private authority, and a server certificate that it has signed. */
function certify(name, subject) {
  const make = (file, more) => {
    const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=${file}`;
    execFileSync("openssl", `${request} -out ${file}.pem -keyout ${file}-key.pem ${more}`.trim().split(" "), {
      cwd: folder,
      stdio: "pipe",
    });
  };
  make(`${name}-ca`, "");
  make(
    name,
    `-CA ${name}-ca.pem -CAkey ${name}-ca-key.pem -addext subjectAltName=${subject} -addext basicConstraints=CA:FALSE`,
  );
}
const identity = (name) => ({ cert: pem(name), key: pem(`${name}-key`) });
const named = (url) => url.replace("127.0.0.1", HOST);

beforeAll(async () => {
  certify("api", `DNS:${HOST}`);
  certify("company", `DNS:${HOST},IP:127.0.0.1`);
  squid = await startSquid(HOST, "ann", PASSWORD);
});
afterAll(async () => {
  await squid?.stop();
  rmSync(folder, { recursive: true });
});

const SPEC = { openapi: "3.1.0", paths: { "/orders": { get: { operationId: "listOrders" } } } };
const shop = ({ url, headers }) =>
  url === "/openapi.json" ? SPEC : { authorization: headers.authorization === "Bearer t0ken-1234" };
const tls = { ca: "certs/ca.pem" };
const projectOf = (apis, files = {}) =>
  project({ "specs/reach.overrides.yaml": { apis }, "certs/ca.pem": pem("api-ca"), ...files });
const through = (url) => ({ HTTPS_PROXY: url, HTTP_PROXY: url });

async function dataOf(running) {
  const { status, stdout, stderr } = await running;
  expect(status, stdout + stderr).toBe(0);
  return JSON.parse(stdout).data;
}

test("pull, token requests and calls go through Squid, trusting the API's authority and Node's extra one", async () => {
  const api = named((await serve(shop, identity("api"))).url);
  const issuer = await serve(() => ({ access_token: "t0ken-1234", token_type: "Bearer" }), identity("company"));
  const auth = {
    type: "oauth2",
    token_url: `${named(issuer.url)}/token`,
    client_id_env: "ID",
    client_secret_env: "SECRET",
  };
  const user = projectOf({ shop: { source: `${api}/openapi.json`, base_url: api, tls, auth } });
  const env = {
    ...through(squid.urlWith(PASSWORD)),
    ID: "id",
    SECRET: "test-only-secret",
    NODE_EXTRA_CA_CERTS: join(folder, "company-ca.pem"),
  };

  // From another folder, where certs/ca.pem does not exist.
  const elsewhere = { cwd: project().cwd, env };
  const pulled = await runNode(repository("dist/generator/bin.js"), ["pull", join(user.cwd, "specs")], elsewhere);
  expect(pulled).toMatchObject({ status: 0, stderr: "" });
  expect(await user.reachGen("specs")).toMatchObject({ status: 0 });
  const call = ["call", "list_orders", "{}", "--from", join(user.cwd, "generated")];
  expect(await dataOf(runNode(repository("dist/runtime/bin.js"), call, elsewhere))).toEqual({
    authorization: true,
  });
  await expect.poll(squid.log).toContain(`CONNECT ${new URL(api).host} ann`);
});

test("plain HTTP, GraphQL, MCP and gRPC go through it, also where the proxy itself speaks TLS", async () => {
  const plain = named((await serve(shop)).url);
  const graph = named((await serve(() => ({ data: { motto: "hello" } }), identity("api"))).url);
  const box = await serve(({ method, body }, response) => {
    const reply = method === "POST" && answer(String(body));
    return reply
      ? response.writeHead(200, { "content-type": "application/json" }).end(reply)
      : response.writeHead(202).end();
  }, identity("api"));
  const grpc = await kinds({
    tls: ServerCredentials.createSsl(null, [{ cert_chain: pem("api"), private_key: pem("api-key") }]),
  });
  const user = projectOf(
    {
      shop: { source: `${plain}/openapi.json`, base_url: plain },
      graph: { base_url: graph, tls },
      box: { source: { mcp: named(box.url) }, tls, tools: { echo: { effect: "read" } } },
      kinds: { base_url: `https://${HOST}:${grpc.port}`, tls },
    },
    { "specs/graph.graphql": "type Query { motto: String }", "specs/kinds.proto": KINDS },
  );
  const direct = squid.urlWith(PASSWORD);
  expect(await user.reachGen("pull", "specs", through(direct))).toMatchObject({ status: 0, stderr: "" });
  expect(await user.reachGen("specs")).toMatchObject({ status: 0 });

  const front = createServer(identity("company"), (near) => {
    const far = connect(Number(new URL(direct).port), "127.0.0.1");
    for (const socket of [near, far]) socket.on("error", () => {});
    near.pipe(far).pipe(near);
  });
  await once(front.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void front.close());
  const secure = direct.replace("http:", "https:").replace(/\d+$/, front.address().port);
  const motto = user.lock().tools.find(({ api }) => api === "graph").name;
  for (const proxy of [direct, secure]) {
    const env = { ...through(proxy), NODE_EXTRA_CA_CERTS: join(folder, "company-ca.pem") };
    const data = (name, args = {}) => dataOf(user.reach("call", name, JSON.stringify(args), env));
    expect(await data("list_orders")).toEqual({ authorization: false });
    expect(await data(motto)).toBe("hello");
    expect((await data("echo", { text: "a" })).params.arguments).toEqual({ text: "a" });
    expect(await data("get_thing", { displayName: "a" })).toMatchObject({ displayName: "a" });
  }
});

test("a wrong password or an unknown authority stops a request, and no message shows the password", async () => {
  const [secure, plain] = [await serve(shop, identity("company")), await serve(shop)];
  const user = projectOf({
    a: { source: `${named(secure.url)}/openapi.json`, tls },
    b: { source: `${named(plain.url)}/openapi.json` },
    c: { source: { git: `${named(plain.url)}/specs.git` } },
  });
  const { status, stderr } = await user.reachGen("pull", "specs", through(squid.urlWith("wr0ng-password")));
  expect([status, stderr.match(/(HTTP|error:) 407/g)?.length]).toEqual([1, 3]);
  expect(stderr).not.toContain("wr0ng");
  const untrusted = await user.reachGen("pull", "specs", "a", through(squid.urlWith(PASSWORD)));
  expect(untrusted.stderr).toMatch(/Could not connect to https:\/\/api\.reach\.test:\d+ \(unable to verify/);
  expect([secure.requests, plain.requests]).toEqual([[], []]);
});
