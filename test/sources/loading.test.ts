import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { project } from "../helpers/project.js";
import { serve } from "../helpers/upstream.js";
import { declared, sql } from "./support.js";

const FORBIDDEN = String.raw`/node_modules\/(pg|sax|@modelcontextprotocol)\/|dist\/runtime\/(sql|command|process|mcp-client|soap|jobs)\//`;

test("calling an HTTP tool loads no other protocol, and no jobs", async () => {
  const upstream = await serve();
  const user = project({
    "hooks.mjs": `export async function resolve(name, context, next) {
      const found = await next(name, context);
      if (${FORBIDDEN}.test(found.url)) throw new Error("Loaded " + found.url);
      return found;
    }`,
    "guard.mjs": 'import { register } from "node:module"; register("./hooks.mjs", import.meta.url);',
    "specs/web.tools.json": [declared("ping", { protocol: "http", method: "GET", endpoint: upstream.url })],
    "specs/db.tools.json": [sql("ask", "SELECT 1")],
  });
  await user.reachGen("specs");
  const env = { NODE_OPTIONS: `--import ${pathToFileURL(user.cwd)}/guard.mjs` };
  expect(await user.reach("call", "ping", "{}", env)).toMatchObject({ status: 0 });
  expect((await user.reach("call", "ask", "{}", env)).stdout).toContain("Loaded file:");
});
