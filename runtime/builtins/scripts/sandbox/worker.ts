// The thread in which scripts run, one at a time, each in a new VM.
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { parentPort } from "node:worker_threads";
import { Machine } from "./machine.js";
import type { Progress, ToSandbox } from "./messages.js";

// Only the browser's declarations have it.
declare const WebAssembly: { compile(bytes: Uint8Array): Promise<object> };

const load = async (file: string) =>
  WebAssembly.compile(await readFile(createRequire(import.meta.url).resolve(`quickjs-wasi/${file}`)));

const wasm = await load("quickjs.wasm");
// The others have randomness of their own, or do not load on Node 20.
const extensions = await Promise.all(
  ["encoding", "structured-clone"].map(async (name) => ({ name, wasm: await load(`${name}.so`) })),
);
let machine: Machine | undefined;

async function answer(message: ToSandbox): Promise<Progress | undefined> {
  if (message.type === "deliver") return machine?.deliver(message.seq, message.json, message.now);
  machine?.dispose();
  machine = undefined;
  if (message.type === "end") return undefined;
  machine = await Machine.create({ wasm, extensions }, message);
  return machine.start(message.js, message.now);
}

parentPort?.on("message", async (message: ToSandbox) => parentPort?.postMessage(await answer(message)));
parentPort?.postMessage("ready");
