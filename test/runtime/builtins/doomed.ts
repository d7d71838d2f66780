import { spawn } from "node:child_process";
import { once } from "node:events";
import { onTestFinished } from "vitest";
import { repository } from "../../helpers/project.js";
import { KEY } from "../store/suite/harness.js";

const SCRIPT = `import { createReach } from "reach-gen/runtime";
  const [options, context] = JSON.parse(process.argv[1]);
  const reach = createReach({ ...options, confirm: () => true });
  const ids = {};
  for (const tool of options.catalog.tools) ids[tool.name] = (await reach.call(tool, {}, context)).data.job_id;
  console.log(JSON.stringify(ids));`;

/** Starts a job of each tool in a process that can be killed. Gives their ids by tool. */
export async function startDoomed(options, context) {
  const args = ["--input-type=module", "-e", SCRIPT, JSON.stringify([{ ...options, key: KEY }, context])];
  const child = spawn(process.execPath, args, { cwd: repository(), stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const kill = async () => void (child.kill("SIGKILL") && (await exited));
  onTestFinished(kill);
  return { ids: JSON.parse((await once(child.stdout, "data"))[0]), kill };
}
