import { z } from "zod";
import type { Launch } from "../../runtime/contract/bindings/mcp.js";
import type { Secrets } from "../../runtime/contract/transport.js";
import { createHttpClient } from "../../runtime/net/client.js";
import { surroundingsOf } from "../../runtime/net/process/group.js";
import { httpWire } from "../../runtime/transports/mcp/http.js";
import { Session } from "../../runtime/transports/mcp/session.js";
import { StdioWire } from "../../runtime/transports/mcp/stdio.js";
import type { Wire } from "../../runtime/transports/mcp/wire.js";
import { scrub, scrubError } from "../../runtime/util/scrub.js";
import { jsonBytes } from "../../runtime/util/values.js";
import { MAX_FILE_BYTES } from "../support/limits.js";
import { compareText } from "../support/util.js";
import type { Access } from "./access.js";
import { checkSize, Fetched, PULL_TIMEOUT_MS, PullError } from "./fetched.js";

const MAX_PAGES = 1000;

/** The SDK's own would refuse the whole list for one odd tool. */
const PAGE = z.looseObject({ tools: z.array(z.record(z.string(), z.unknown())), nextCursor: z.string().nullish() });

/** An MCP server's tools, sorted by name. */
export async function listMcpTools(server: string | Launch, access: Access): Promise<Fetched> {
  if (typeof server !== "string") {
    const around = surroundingsOf(server, process.env);
    return save(() => new StdioWire(server.command, around, MAX_FILE_BYTES), around.secrets, "");
  }
  const url = new URL(server);
  const { api, secrets, hint } = await access.pass(url);
  const client = createHttpClient({ maxReplyBytes: MAX_FILE_BYTES });
  return save(() => httpWire(client, api, url, secrets), secrets, hint).finally(client.close);
}

async function save(connect: () => Wire, secrets: Pick<Secrets, "values">, hint: string): Promise<Fetched> {
  const session = new Session(connect);
  const tools: Record<string, unknown>[] = [];
  try {
    const client = await session.ready;
    for (let pages = 0, bytes = 0, cursor: string | undefined; pages === 0 || cursor; pages++) {
      if (pages === MAX_PAGES) throw new PullError(`The list of tools has more than ${MAX_PAGES} pages.`);
      const request = { method: "tools/list", params: cursor ? { cursor } : {} };
      const page = await client.request(request, PAGE, { timeout: PULL_TIMEOUT_MS });
      for (const tool of page.tools) tools.push(tool);
      bytes += jsonBytes(page);
      checkSize(1, bytes);
      cursor = page.nextCursor ?? undefined;
    }
  } catch (error) {
    if (error instanceof PullError) throw error;
    const { message, status } = session.failureOf(error);
    throw new PullError(scrubError(/^40[13]$/.test(status) ? `${message} ${hint}` : message, secrets));
  } finally {
    await session.close();
  }
  if (tools.length === 0) throw new PullError("The MCP server has no tools.");
  tools.sort((a, b) => compareText(String(a.name), String(b.name)));
  return Fetched.of("tools.mcp.json", Buffer.from(`${JSON.stringify(scrub({ tools }, secrets), null, 2)}\n`));
}
