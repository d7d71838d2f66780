import { dirname, resolve } from "node:path";
import { withProjectFiles } from "../../runtime/cli/project.js";
import { Refusal } from "../../runtime/contract/transport.js";
import { ProxyError } from "../../runtime/net/proxy.js";
import type { ExitStatus } from "../../runtime/util/command.js";
import { didYouMean } from "../../runtime/util/suggest.js";
import { loadOverrides, overridesPath } from "../config/load.js";
import type { Source } from "../config/schema.js";
import { Access } from "../pull/access.js";
import { applyPlan } from "../pull/apply.js";
import { PullError } from "../pull/fetched.js";
import { planPull } from "../pull/plan.js";
import { fetchSource } from "../pull/sources.js";
import { trustedApi } from "../pull/trust.js";
import { readQuietly, type Target, verifyPlan } from "../pull/verify.js";
import { discoverApis, envPrefixOf } from "../readers/discover.js";
import { BadInput, displayPath, formatProblem, type Problem, printable } from "../support/problems.js";
import { fileStem, isFile, onFile, Workspace } from "../support/source/workspace.js";
import { counted, sample } from "../support/util.js";
import { type GenerateOptions, previousLock } from "./generate.js";
import { EXIT } from "./terminal.js";

/** Refreshes one API, and says what it did. Throws a PullError, and has then changed nothing. */
async function pullApi(target: Target, source: Source, options: GenerateOptions, base: string): Promise<string> {
  const { name } = target;
  if (/^\.|[/\\]/.test(name))
    throw new PullError("An API is named after its file or folder, which this name cannot be.");
  const workspace = new Workspace(options.specs, [resolve(options.out)]);
  const problems: Problem[] = [];
  const sources = discoverApis(workspace, problems);
  // A spec that no longer parses is what a pull should mend.
  const brokenSpec = problems
    .map(({ at }) => at.file)
    .find((file) => dirname(file) === workspace.root && fileStem(file) === name && !/\.overlay\./i.test(file));
  const current = sources.find((one) => one.name === name);
  const known = { ...target, read: current && (await readQuietly(current, target, [])) };
  const locked = previousLock(options.out)?.apis.find((api) => api.name === name);
  const access = new Access(withProjectFiles(trustedApi(known, locked), workspace.root));
  const fetched = await fetchSource(source, { access, base, specs: workspace.root }).finally(() => access.close());

  const plan = planPull(name, fetched, current?.path ?? brokenSpec, workspace);
  await verifyPlan(
    plan,
    known,
    workspace,
    sources.map((one) => one.name),
  );
  const written = onFile(workspace.root, () => applyPlan(plan, workspace.root));
  const [only = "", ...others] = plan.write.keys();
  const changes = [
    written > 0 && `${counted(written, "file")} written`,
    plan.remove.length > 0 && `${plan.remove.length} removed`,
  ];
  const place = displayPath(others.length > 0 ? resolve(workspace.root, name) : only);
  return `${name}: ${changes.filter(Boolean).join(", ") || "up to date"} (${place}).`;
}

/** `reach-gen pull SPECS [API]`. Gives the exit status, or throws BadInput. */
export async function pull(options: GenerateOptions & { api?: string }): Promise<ExitStatus> {
  const workspace = new Workspace(options.specs);
  const file = overridesPath(workspace.root, options.overrides);
  const problems: Problem[] = [];
  const { overrides, locate } = await loadOverrides(file, options.overrides !== undefined, problems);
  if (problems.length > 0) throw new BadInput(...problems);
  const isMeant = (name: string): boolean => !isFile(workspace.path) || fileStem(workspace.path) === name;
  const sourced = Object.entries(overrides.apis ?? {}).filter(([name, api]) => api?.source && isMeant(name));
  if (sourced.length === 0) {
    throw new BadInput({ at: { file }, message: 'No API has a "source" to pull from. Add one under apis.NAME.' });
  }
  const names = sourced.map(([name]) => name);
  const { api: only } = options;
  if (only !== undefined && !names.includes(only)) {
    const hint = didYouMean(only, names) || ` Those that have one are: ${sample(names)}.`;
    throw new BadInput({ at: { file }, message: `There is no API "${only}" with a "source".${hint}` });
  }

  let status: ExitStatus = EXIT.fine;
  for (const [name, api = {}] of sourced.filter(([name]) => name === (only ?? name))) {
    const target = { name, envPrefix: envPrefixOf(name), overrides: api };
    try {
      if (api.source) console.log(printable(await pullApi(target, api.source, options, dirname(file))));
    } catch (error) {
      if (
        !(
          error instanceof PullError ||
          error instanceof Refusal ||
          error instanceof BadInput ||
          error instanceof ProxyError
        )
      )
        throw error;
      const message = `${name} was not pulled, and its files are as they were. ${error.message}`;
      console.error(formatProblem({ at: locate(["apis", name, "source"]), message }));
      status = EXIT.finding;
    }
  }
  return status;
}
