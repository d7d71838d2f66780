import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { repository } from "../../helpers/project.js";

export { lockOf } from "../../helpers/project.js";

export const REACH = repository("dist/runtime/bin.js");

export const KEYS = { ann: "test-only-key-of-ann", bob: "test-only-key-of-bob", app: "test-only-key-of-the-app" };
export const AUTH = {
  keys: [
    { key: KEYS.ann, context: { app_id: "desk", user_id: "ann", roles: ["clerk"] } },
    { key: KEYS.bob, context: { app_id: "desk", user_id: "bob" } },
    { key: KEYS.app, context: { app_id: "portal", tenant_id: "t1" }, trusted: true },
  ],
};
export const SILENT = { info() {}, error() {} };

/** One request, with any Host. A body that is not text or bytes is sent as JSON. */
export async function send(url, { body, method = body === undefined ? "GET" : "POST", ...options } = {}) {
  const isRaw = body === undefined || typeof body === "string" || body instanceof Uint8Array;
  const outgoing = request(url, { method, ...options }).end(isRaw ? body : JSON.stringify(body));
  const [response] = await once(outgoing, "response");
  const said = await text(response);
  const isJson = response.headers["content-type"]?.includes("json");
  return { status: response.statusCode, headers: response.headers, body: isJson ? JSON.parse(said) : said };
}

/** Starts `reach serve` or `reach mcp --http` on a free port, or the one given. `stop` gives the exit status. */
export async function startServing(args, { through = [], ...options }, port = "0") {
  const [program, ...words] = [...through, process.execPath, REACH, ...args, "--port", port];
  const child = spawn(program, words, options);
  const kill = () => child.kill("SIGKILL");
  process.once("exit", kill);
  const closed = once(child, "close").finally(() => process.off("exit", kill));
  let log = "";
  const url = await new Promise((resolve, reject) => {
    child.stderr.on("data", (more) => {
      if (log.length < 2 ** 16) log += more;
      const found = /"url":"(.*?)"/.exec(log);
      if (found) resolve(found[1]);
    });
    closed.then(() => reject(new Error(log)));
  });
  async function stop() {
    child.kill("SIGTERM");
    return (await closed)[0];
  }
  return { url, stop, kill, log: () => log, closeLog: () => child.stderr.destroy() };
}

/** An upstream's handler that answers only once it is released. */
export function heldReply() {
  const gate = new EventEmitter();
  const reply = once(gate, "open");
  return { handler: async () => (await reply)[0], release: (value) => gate.emit("open", value) };
}
