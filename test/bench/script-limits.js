// Scripts that would never end, at the default limits, while another caller runs scripts of their own. On Linux the
// process runs under a cap on its memory.
import { spawnSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { createReach } from "../../dist/runtime/index.js";
import { median } from "./support.js";

const CAP_MIB = 1536;
/** The limit on computing, the watchdog's grace, and time to start a thread. */
const MAX_SECONDS = 15;

if (process.platform === "linux" && process.argv[2] !== "capped") {
  const capped = [`ulimit -d ${CAP_MIB * 1024} && exec "$0" "$1" capped`, process.execPath, import.meta.filename];
  process.exit(spawnSync("sh", ["-c", ...capped], { stdio: "inherit" }).status ?? 1);
}

const overloads = Array.from(
  { length: 600 },
  (_, at) => `const v${at}: Count<${at + 300}, [${at}]> = 0 as any; v${at}.length;`,
);
const SCRIPTS = {
  "A loop": "for (;;) try { for (;;) {} } catch {}",
  "A loop of promises": "for (;;) await null",
  Recursion: "const f = () => f() + 1; f()",
  "Recursion that catches": "const f = () => { try { f() } finally { f() } }; f()",
  "Recursion of promises": "const f = async () => { await null; await f() }; await f()",
  "Allocating buffers": "const all = []; for (;;) try { all.push(new Uint8Array(1e6)) } catch {}",
  "Allocating objects": "let list = null; for (;;) list = { list }",
  "Allocating in an extension":
    "const all = [], text = 'é'.repeat(4e6); for (;;) all.push(structuredClone(new TextEncoder().encode(text)))",
  Backtracking: "/(a+)+$/.test('a'.repeat(60) + '!')",
  "A stuck built-in": "'a'.repeat(4e6).indexOf('a'.repeat(2e6) + 'b')",
  "A type without end": `type Count<N, T extends any[]> = T["length"] extends N ? T : Count<N, [...T, T[0]]>; ${overloads.join("")} for (;;) {}`,
};

const reach = createReach({ store: ":memory:" });
async function time(code, user_id) {
  const started = performance.now();
  const result = await reach.invoke({ tool_name: "run_script", arguments: { code }, context: { user_id } });
  return { ...result, ms: performance.now() - started };
}

await Promise.all([time("return 1", "ann"), time("return 1", "bob")]);
for (const [name, code] of Object.entries(SCRIPTS)) {
  let ended;
  const others = [];
  void time(code, "ann").then((result) => (ended = result));
  do {
    others.push(await time("return 1", "bob"));
    await sleep(100);
  } while (!ended);
  const waits = others.map(({ ms }) => Math.round(ms));
  console.log(`${name}: ${(ended.ms / 1000).toFixed(1)} s. ${ended.error?.message.split("\n")[0]}`);
  console.log(
    `  The other caller's ${waits.length} scripts: median ${median(waits)} ms, at most ${Math.max(...waits)} ms`,
  );
  if (
    ended.ok ||
    ended.error.code === "misconfigured" ||
    ended.ms > MAX_SECONDS * 1000 ||
    !others.every(({ ok }) => ok)
  )
    process.exitCode = 1;
}
await reach.close();
console.log(`Peak memory: ${Math.round(process.resourceUsage().maxRSS / 1024)} MiB`);
