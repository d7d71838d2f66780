import { join } from "node:path";
import { Client } from "undici";
import { startUpstream } from "../../helpers/upstream.js";
import { installNpm } from "./install.js";
import { freePort, startServer } from "./process.js";

/** Prism serves a spec without its server's path, so tools are given this one and the relay takes it off. */
const PREFIX = "/prism";

/**
 * Prism behind a relay that passes each request on unchanged, notes Prism's objections to it, and answers `{}`.
 * The mock's own replies are of no interest, and its redirects lead to the hosts that the spec names.
 */
export async function startPrism(spec: string) {
  const program = join(await installNpm("prism"), "@stoplight/prism-cli/dist/index.js");
  const port = await freePort();
  const origin = `http://127.0.0.1:${port}`;
  const args = [program, "mock", "--host", "127.0.0.1", "--port", `${port}`, "--multiprocess=false", spec];
  const server = await startServer(process.execPath, args, { readyUrl: origin });
  const client = new Client(origin, { maxHeaderSize: 1 << 20 });

  const objections: string[] = [];
  const relay = await startUpstream(async ({ method, url, headers, body }) => {
    const reply = await client.request({ method, path: url.slice(PREFIX.length), headers, body });
    objections.push(...objectionsIn(reply.statusCode, reply.headers, await reply.body.text()));
    return {};
  });
  return {
    url: relay.url + PREFIX,
    /** The objections since the last look. */
    takeObjections: () => objections.splice(0),
    async stop() {
      await Promise.all([relay.close(), client.destroy(), server.stop()]);
    },
  };
}

function objectionsIn(status: number, headers, text: string): string[] {
  const problem = text.includes("stoplight.io/prism/errors") ? JSON.parse(text) : {};
  // The header is cut short where there are many, so it is read item by item.
  const inHeader = (String(headers["sl-violations"]).match(/\{"location":\["request".*?"\}(?=,\{|\]$)/g) ?? []).map(
    (item) => JSON.parse(item),
  );
  const violations = problem.validation ?? inHeader;
  if (violations.length > 0) return violations.map(({ message }) => message);
  // Prism gets as far as writing a file only for a request that it has accepted.
  if (status < 400 || problem.title?.startsWith("Cannot find serializer")) return [];
  return [`${status} ${problem.title ?? ""}`];
}
