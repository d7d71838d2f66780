// Replies just under and far past the limit on values, each through the whole pipeline in a process with a 512 MB heap.
// It fails if a process dies, a call ends otherwise than expected, or the event loop stands still for half a lease.
// ONLY=PATTERN chooses cases by their labels.
import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { Server, ServerCredentials } from "@grpc/grpc-js";
import { createReach } from "../../dist/runtime/index.js";
import { REACH_GEN, scratch } from "./support.js";

const MAX_STALL_S = 5;

async function call(root, tool_name, url) {
  const catalog = JSON.parse(readFileSync(join(root, "generated/reach.lock.json"), "utf8"));
  const urls = Object.fromEntries(catalog.apis.map(({ name }) => [name, url]));
  const credentials = () => "a-token-to-look-for";
  const reach = createReach({
    catalog,
    urls,
    credentials,
    store: join(root, `${process.pid}.db`),
    confirm: () => true,
  });
  // CPU time, which other processes do not inflate.
  const seconds = () => (process.cpuUsage().user + process.cpuUsage().system) / 1e6;
  let [last, stall] = [seconds(), 0];
  const look = () => ([stall, last] = [Math.max(stall, seconds() - last), seconds()]);
  const timer = setInterval(look, 5);
  const result = await reach.invoke({ tool_name, arguments: tool_name === "place_order" ? { id: 1, note: "" } : {} });
  await reach.close();
  look();
  clearInterval(timer);
  const isOver = /more than the limit/.test(result.error?.message ?? result.errors);
  const outcome = isOver ? "past the limit" : result.ok ? "read" : result.error.message;
  console.log(JSON.stringify({ outcome, stall, mib: process.resourceUsage().maxRSS / 1024 }));
}

const many = (count, item) => Array.from({ length: count }, (_, index) => item(index)).join(",");
const repeated = (count, item) => `[${`${item},`.repeat(count - 1)}${item}]`;
const records = (count) =>
  `[${many(count, (n) => `{"id":${n},"name":"Customer number ${n}","note":"${"x".repeat(70)}","tags":["a"]}`)}]`;
const lines = (count) => "<line><sku>a-long-article-number-of-ordinary-length</sku></line>".repeat(count);
const envelope = (content) =>
  `<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body><PlaceOrderResponse>${content}</PlaceOrderResponse></s:Body></s:Envelope>`;
const rpcResult = (result) => `{"jsonrpc":"2.0","id":1,"result":${result}}`;
const [JSON_TYPE, EVENTS] = ["application/json", "text/event-stream"];

/** A label, the tool, the reply's type and body, and whether it is within the limit. */
const CASES = [
  ["30 MB of {}", "list_items", JSON_TYPE, () => repeated(10e6, "{}"), false],
  ["30 MB of numbers", "list_items", JSON_TYPE, () => repeated(15e6, "1"), false],
  ["33 MB of events", "list_items", EVENTS, () => "data: {}\n\n".repeat(3.3e6), false],
  ["broken JSON lines", "list_items", "application/x-ndjson", () => "{\n".repeat(15e6), false],
  ["999,000 {}", "list_items", JSON_TYPE, () => repeated(999e3, "{}"), true],
  ["200,000 keys", "list_items", JSON_TYPE, () => `{${many(200e3, (n) => `"key-${n}":${n}`)}}`, true],
  [
    "499,000 objects, each with a key of its own",
    "list_items",
    JSON_TYPE,
    () => `[${many(499e3, (n) => `{"key-${n}":${n}}`)}]`,
    true,
  ],
  ["166,000 records", "list_items", JSON_TYPE, () => records(166e3), true],
  [
    "the same, nested",
    "list_items",
    JSON_TYPE,
    () => `${'{"a":'.repeat(400)}${records(166e3)}${"}".repeat(400)}`,
    true,
  ],
  ["the same, to a write", "create_item", JSON_TYPE, () => records(166e3), true],
  ["GraphQL", "get_items", JSON_TYPE, () => `{"data":{"items":${records(166e3)}}}`, true],
  ["GraphQL, one long error", "get_items", JSON_TYPE, () => `{"errors":[{"message":"${"a ".repeat(15e6)}"}]}`, true],
  ["one event of many lines", "list_items", EVENTS, () => `${"data:\r".repeat(5e6)}\n\n`, true],
  ["GraphQL errors", "get_items", JSON_TYPE, () => `{"errors":${repeated(499e3, '{"message":"No."}')}}`, true],
  ["MCP", "box_items", JSON_TYPE, () => rpcResult(`{"content":[],"structuredContent":{"a":${records(166e3)}}}`), true],
  [
    "MCP blocks",
    "box_items",
    JSON_TYPE,
    () => rpcResult(`{"content":${repeated(330e3, '{"type":"text","text":"{}"}')}}`),
    true,
  ],
  ["SOAP", "place_order", "text/xml", () => envelope(lines(249e3)), true],
  [
    "SOAP, one CDATA",
    "place_order",
    "text/xml",
    () => envelope(`<note><![CDATA[${"a]\r\n".repeat(8e6)}]]></note>`),
    true,
  ],
  ["SOAP, entities", "place_order", "text/xml", () => envelope(`<note>${"a&lt;".repeat(6e6)}</note>`), true],
  ["SOAP, one attribute", "place_order", "text/xml", () => envelope(`<note a="${"a".repeat(30e6)}"/>`), true],
  ["SOAP, past", "place_order", "text/xml", () => envelope(lines(450e3)), false],
  ["gRPC", "get_page", "grpc", () => Buffer.from("0a00".repeat(330e3), "hex"), true],
  ["gRPC, past", "get_page", "grpc", () => Buffer.from("0a00".repeat(15e6), "hex"), false],
];

function generate() {
  const root = scratch();
  const fixture = (name) => readFileSync(join(import.meta.dirname, "../fixtures/soap", name), "utf8");
  const files = {
    "rest.json": JSON.stringify({
      openapi: "3.1.0",
      paths: { "/": { get: { operationId: "listItems" }, post: { operationId: "createItem" } } },
    }),
    "graph.graphql": "type Query { items: [Item] } type Item { id: Int name: String note: String tags: [String] }",
    "box.mcp.json": JSON.stringify({ tools: [{ name: "box_items", inputSchema: { type: "object" } }] }),
    "pages.proto":
      'syntax = "proto3"; service Pages { rpc GetPage(Item) returns (Page); } message Page { repeated Item items = 1; } message Item { string name = 1; int64 id = 2; }',
    "orders.wsdl": fixture("orders.wsdl"),
    "common.xsd": fixture("common.xsd"),
    "reach.overrides.yaml": "apis: { graph: { include: [items], tools: { items: { name: get_items } } } }",
  };
  mkdirSync(join(root, "specs"));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(root, "specs", name), text);
  execFileSync(process.execPath, [REACH_GEN, "specs"], { cwd: root });
  return root;
}

async function main() {
  const root = generate();
  let reply;
  const http = createServer(async (request, response) => {
    const asked = String(Buffer.concat(await request.toArray()));
    const send = (type, body) =>
      response.writeHead(200, { "content-type": type, "content-encoding": "gzip" }).end(body);
    const greeting = {
      protocolVersion: "2025-06-18",
      capabilities: { tools: {} },
      serverInfo: { name: "box", version: "1" },
    };
    if (asked.includes('"initialize"'))
      send(JSON_TYPE, gzipSync(JSON.stringify({ jsonrpc: "2.0", id: 0, result: greeting })));
    else if (asked.includes("notifications/")) response.writeHead(202).end();
    else send(reply.type, reply.body);
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  const grpc = new Server();
  const same = (bytes) => bytes;
  grpc.register("/Pages/GetPage", (_, answer) => answer(null, reply.body), same, same, "unary");
  const grpcPort = await promisify(grpc.bindAsync).call(grpc, "127.0.0.1:0", ServerCredentials.createInsecure());

  for (const [label, tool, type, make, isWithin] of CASES.filter(([label]) => label.match(process.env.ONLY ?? ""))) {
    reply = { type, body: type === "grpc" ? make() : gzipSync(make(), { level: 1 }) };
    const url = `http://127.0.0.1:${type === "grpc" ? grpcPort : http.address().port}`;
    const args = ["--max-old-space-size=512", import.meta.filename, root, tool, url];
    const { outcome, stall, mib } = await promisify(execFile)(process.execPath, args, { timeout: 120_000 }).then(
      ({ stdout }) => JSON.parse(stdout),
      (error) => ({ outcome: `died (${error.signal ?? error.stderr})`, stall: Number.NaN, mib: Number.NaN }),
    );
    if (!(stall < MAX_STALL_S) || isWithin === (outcome === "past the limit")) process.exitCode = 1;
    console.log(`${label}: ${outcome.slice(0, 60)}; longest stall ${stall.toFixed(2)} s of CPU; ${mib.toFixed(0)} MiB`);
  }
  http.close();
  grpc.forceShutdown();
}

await (process.argv[2] ? call(...process.argv.slice(2)) : main());
