// A browser behind Reach's allow-list, approvals and audit. docs/guides/mcp-upstreams.md says how to run it.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { createReach } from "reach-gen/runtime";

const PORT = 4310;
const FORM = `<!doctype html><meta charset="utf-8"><title>Returns</title>
  <form method="post"><label>Order <input name="order"></label><button>Send</button></form>`;

const site = createServer(async (request, response) => {
  if (request.method === "POST") console.log(`  The site received: ${await text(request)}`);
  response.setHeader("content-type", "text/html").end(request.method === "POST" ? "<h1>Thank you</h1>" : FORM);
});
await once(site.listen(PORT, "127.0.0.1"), "listening");

const reach = createReach({ catalog: JSON.parse(readFileSync("generated/reach.lock.json", "utf8")) });
const context = { user_id: "u_10086", trace_id: crypto.randomUUID() };

async function asModel(tool_name: string, args: object) {
  const result = await reach.invoke({ tool_name, arguments: args, context });
  console.log(`${tool_name}: ${result.ok ? result.data : result.error.message}`);
  return result;
}

await asModel("open_page", { url: "about:blank" });
await asModel("browser_evaluate", { function: "() => document.cookie" });
await asModel("open_page", { url: `http://127.0.0.1:${PORT}/returns` });
await asModel("fill_form", { fields: [{ name: "Order", type: "textbox", target: "input", value: "A-17; <b>" }] });

const send = { target: "button", element: "The Send button" };
const asked = await asModel("click", send);
if (!asked.ok && asked.error.approval_id) await reach.approve(asked.error.approval_id, context);
await asModel("click", send);
await asModel("read_page", {});

console.log(`\nreach audit --trace ${context.trace_id}`);
await reach.close();
site.close();
