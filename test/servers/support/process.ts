import { type SpawnOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

const START_TIMEOUT_MS = 120_000;
const KEPT_OUTPUT = 8192;

export async function freePort(): Promise<number> {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

async function answers(url: string): Promise<boolean> {
  await (await fetch(url, { signal: AbortSignal.timeout(5000) })).body?.cancel();
  return true;
}

/** Starts a server and waits until `readyUrl` gives any answer, or `isReady` is true. If it never does, the error shows its last output. */
export async function startServer(
  command: string,
  args: string[],
  {
    readyUrl,
    isReady = () => answers(readyUrl),
    ...options
  }: SpawnOptions & { readyUrl?: string; isReady?(): Promise<boolean> },
): Promise<{ stop(): Promise<void> }> {
  const child = spawn(command, args, { ...options, stdio: ["ignore", "pipe", "pipe"] });
  let output = "";
  let running = true;
  const keep = (text: unknown) => {
    output = `${output}${text}`.slice(-KEPT_OUTPUT);
  };
  child.stdout.on("data", keep);
  child.stderr.on("data", keep);
  child.on("error", keep);
  const closed = new Promise((resolve) => child.once("close", resolve)).then(() => {
    running = false;
  });
  // With `detached`, the programs that it started end too.
  const kill = () => (options.detached && running ? process.kill(-child.pid, "SIGKILL") : child.kill("SIGKILL"));
  process.once("exit", kill);
  const stop = async () => {
    process.off("exit", kill);
    kill();
    await closed;
  };

  for (const deadline = Date.now() + START_TIMEOUT_MS; running && Date.now() < deadline; await sleep(100)) {
    if (await isReady().catch(() => false)) return { stop };
  }
  await stop();
  throw new Error(`${command} did not start:\n${output}`);
}
