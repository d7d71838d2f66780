import { expect, test } from "vitest";
import { forbidLoading } from "../../helpers/loading.js";
import { project } from "../../helpers/project.js";
import { serve } from "../../helpers/upstream.js";
import { declared, sql } from "./support.js";

test("calling an HTTP tool loads no other protocol, and no jobs", async () => {
  const upstream = await serve();
  const user = project({
    "specs/web.tools.json": [declared("ping", { protocol: "http", method: "GET", endpoint: upstream.url })],
    "specs/db.tools.json": [sql("ask", "SELECT 1")],
  });
  await user.reachGen("specs");
  const env = forbidLoading(
    user,
    ["pg", "sax", "@modelcontextprotocol"],
    ["runtime/(transports/(sql|command|mcp|soap)|net/process|builtins/jobs)/"],
  );
  expect(await user.reach("call", "ping", "{}", env)).toMatchObject({ status: 0 });
  expect((await user.reach("call", "ask", "{}", env)).stdout).toContain("Loaded file:");
});
