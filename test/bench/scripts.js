// What a warm script with one read adds to that read, its type check included, with GitHub's types.
import { join } from "node:path";
import { createReach } from "../../dist/runtime/index.js";
import { importSource } from "../../scripts/import-source.js";
import { githubSpec, median, scratch } from "./support.js";

const ROUNDS = 40;

const { build } = await importSource("generator/build/build.ts");
const { catalog } = await build({ specs: githubSpec() });
const { name } = catalog.tools.find(({ operation }) => operation === "GET /repos/{owner}/{repo}/issues/{issue_number}");
const reply = { ok: true, status: "200", data: { number: 1, title: "A title", user: { login: "ann" } } };
const reach = createReach({
  catalog: { ...catalog, apis: catalog.apis.map(({ auth, ...api }) => api) },
  store: join(scratch(), "reach.db"),
  transport: { prepare: () => async () => reply, async close() {} },
});

async function time(tool_name, args) {
  const [started, cpu] = [performance.now(), process.cpuUsage()];
  const result = await reach.invoke({ tool_name, arguments: args, context: { user_id: "u" } });
  if (!result.ok) throw new Error(result.error.message);
  const { user, system } = process.cpuUsage(cpu);
  return { ms: performance.now() - started, cpuMs: (user + system) / 1000 };
}

const rounds = [];
for (let issue_number = 1; issue_number <= ROUNDS; issue_number++) {
  const args = { owner: "o", repo: "r", issue_number };
  // Each script is a new one.
  const code = `const { title, user } = await tools.${name}(${JSON.stringify(args)}); return [title, user.login];`;
  rounds.push([await time(name, args), await time("run_script", { code })]);
}
await reach.close();

const added = (key) => median(rounds.slice(1).map(([direct, script]) => script[key] - direct[key])).toFixed(0);
console.log(`The first script: ${rounds[0][1].ms.toFixed(0)} ms, ${rounds[0][1].cpuMs.toFixed(0)} ms of CPU`);
console.log(`A warm script adds ${added("ms")} ms, ${added("cpuMs")} ms of CPU (target: at most 100 ms)`);
