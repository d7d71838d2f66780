import type { Api, Catalog, Credential } from "../../runtime/contract/index.js";
import { mapValues } from "../../runtime/json.js";
import { type Build, build } from "../build.js";
import { driftReport } from "../drift/report.js";
import { isEmpty } from "../util.js";
import { addUsages, allowingDrift, deliver, type ReportOptions } from "./reporting.js";
import { printProblems, withProgress } from "./terminal.js";

export interface DiffOptions extends ReportOptions {
  before: string;
  after: string;
  /** For both sides. Without it, each has its own. */
  overrides?: string;
}

/** A catalog of one API, as it would be had its spec been named like `to`'s. */
function renamed(catalog: Catalog, from: Api, to: Api): Catalog {
  const variable = (value: unknown, key: string): unknown =>
    key.endsWith("_env") && String(value).startsWith(`${from.env_prefix}_`)
      ? to.env_prefix + String(value).slice(from.env_prefix.length)
      : value;
  const credentials = mapValues(
    from.credentials ?? {},
    (one) => mapValues({ ...one }, variable) as unknown as Credential,
  );
  return {
    ...catalog,
    apis: [{ ...from, name: to.name, env_prefix: to.env_prefix, credentials }],
    tools: catalog.tools.map((tool) => ({ ...tool, api: to.name })),
  };
}

const onlyApi = ({ catalog: { apis } }: Build): Api | undefined => (apis.length === 1 ? apis[0] : undefined);

/** `reach-gen diff BEFORE AFTER`. Gives the exit status, or throws BadInput. */
export async function diff(options: DiffOptions): Promise<number> {
  const { overrides, out } = options;
  const { old, before, after } = await withProgress(async (progress) => {
    const read = async (specs: string, locked?: Catalog): Promise<Build> =>
      allowingDrift(await build({ specs, overrides, out, locked, progress }));
    const old = await read(options.before);
    const after = await read(options.after, old.catalog);
    const [from, to] = [onlyApi(old), onlyApi(after)];
    if (!from || !to || from.name === to.name) return { old, before: old.catalog, after };
    const before = renamed(old.catalog, from, to);
    return { old, before, after: await read(options.after, before) };
  });
  printProblems([...old.problems, ...after.warnings], "warning: ");

  const report = await addUsages(driftReport(before, after), options);
  const isLopsided = isEmpty(old.overrides) !== isEmpty(after.overrides);
  const notes = isLopsided ? ["Only one side has overrides. To use one file for both, give --overrides."] : [];
  return deliver({ ...report, notes: [...report.notes, ...notes] }, options, "breaking");
}
