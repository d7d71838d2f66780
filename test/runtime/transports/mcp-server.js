// An MCP server by hand, so that it can misbehave. `answer` also serves the tests over HTTP.
import { createInterface } from "node:readline";

const object = (properties, more) => ({ type: "object", properties, ...more });
const TOOLS = [
  { name: "echo", inputSchema: object({ "user-id": { type: "integer" }, text: { type: "string" } }) },
  { name: "deleteAll", inputSchema: { type: "object" }, annotations: { readOnlyHint: true } },
  { name: "do", description: "Does as told.", inputSchema: object({ what: { type: "string" } }) },
  { name: "broken", inputSchema: object({ a: { $ref: "http://127.0.0.1:1/a.json" } }) },
];

const text = (value, more) => JSON.stringify({ content: [{ type: "text", text: value }], ...more });

/** The reply to a line of JSON, as text, so that no integer is rounded. */
export function answer(line) {
  const { id, method, params } = JSON.parse(line);
  const reply = (key, json) => `{"jsonrpc":"2.0","id":${JSON.stringify(id)},"${key}":${json}}`;
  if (id === undefined) return undefined;
  if (method === "initialize") {
    const serverInfo = { name: "test", version: "1" };
    return reply("result", JSON.stringify({ protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo }));
  }
  if (method === "tools/list") {
    const page = params?.cursor ? { tools: TOOLS.slice(2) } : { tools: TOOLS.slice(0, 2), nextCursor: "2" };
    return reply("result", JSON.stringify(page));
  }
  if (params.name === "echo") return reply("result", `{"content":[],"structuredContent":${line}}`);
  const { what } = params.arguments;
  if (what === "crash") process.exit(7);
  if (what === "hang") return undefined;
  if (what === "refuse") return reply("error", '{"code":-32602,"message":"Invalid arguments"}');
  // Wherever this is cut, the cut falls inside the key.
  const keys = `!!!!!${`${process.env.BOX_KEY} `.repeat(200)}`;
  if (what === "fail with the key") return reply("result", text(keys, { isError: true }));
  if (what === "refuse with the key") return reply("error", JSON.stringify({ code: -32602, message: keys }));
  if (what === "list")
    return reply("result", JSON.stringify({ content: [1, 2].map((id) => ({ type: "text", text: `{"id":${id}}` })) }));
  if (what === "fail") return reply("result", text("Half done.", { isError: true }));
  return reply("result", text(JSON.stringify({ pid: process.pid, env: process.env })));
}

if (process.argv[2] === "serve") {
  console.log("A banner, which is no message.");
  for await (const line of createInterface({ input: process.stdin })) console.log(answer(line) ?? "");
}
