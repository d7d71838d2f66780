import { writeFileSync } from "node:fs";
import { dirname, relative, sep } from "node:path";
import { facetsOf } from "../../runtime/contract/schema/schema.js";
import type { ExitStatus } from "../../runtime/util/command.js";
import { packageFile } from "../../runtime/util/package.js";
import { build } from "../build/build.js";
import type { BuiltApi } from "../build/build-api.js";
import { overridesPath } from "../config/load.js";
import { fill } from "../emit/templates.js";
import { mayOnlyRead, readsByName } from "../model/effects/calls.js";
import { BadInput, displayPath, printable } from "../support/problems.js";
import { isFile, onFile, Workspace } from "../support/source/workspace.js";
import { counted, groupBy, unique } from "../support/util.js";
import { EXIT } from "./terminal.js";

/** Text as one YAML scalar on one line. */
const scalar = (text: string): string =>
  /^[A-Za-z_][\w./-]*$/.test(text) && !/^(true|false|null)$/i.test(text) ? text : printable(JSON.stringify(text));

const flowList = (items: readonly string[]): string => `[${items.map(scalar).join(", ")}]`;

function apiView({ api, builtTools }: BuiltApi): object {
  const tools = builtTools.map(({ tool }) => tool);
  const byId = groupBy(tools, (tool) => tool.operation_id);
  const example = tools.find((tool) => tool.effect === "read" && tool.output && tool.input.required) ?? tools[0];
  const facets = facetsOf(example?.output ?? {}, api.schemas).flatMap((facet) =>
    facet.items ? facetsOf(facet.items, api.schemas) : facet,
  );
  const fields = unique(facets.flatMap((facet) => Object.keys(facet.properties ?? {}))).filter((name) =>
    /^\w+$/.test(name),
  );
  const [parameter] = Object.keys(example?.input.properties ?? {});
  const tags = unique(tools.flatMap((tool) => tool.tags ?? [])).map((tag) => `tag:${tag}`);
  return {
    key: scalar(api.name),
    baseUrl: printable(api.base_url ?? `https://api.example.com${api.base_path ?? ""}`),
    envPrefix: api.env_prefix,
    include: flowList(tags.length > 0 ? tags.slice(0, 5) : ["*"]),
    tools: builtTools.map(({ tool, operation }) => ({
      key: scalar(tool.operation_id && byId.get(tool.operation_id)?.length === 1 ? tool.operation_id : tool.operation),
      note: printable(`${tool.operation}, ${tool.effect}`),
      name: tool.name,
      mayOnlyRead: mayOnlyRead(tool, operation.names[0] ?? []),
      readsByName: readsByName(tool),
      isExample: tool === example,
      parameter: parameter && scalar(parameter),
      shape: fields.length > 0 && flowList(fields.slice(0, 5)),
    })),
  };
}

/** `reach-gen init SPECS`: an overrides file that lists every tool and as yet changes none. */
export async function init({ specs }: { specs: string }): Promise<ExitStatus> {
  const file = overridesPath(new Workspace(specs).root);
  if (isFile(file))
    throw new BadInput({ at: { file }, message: "This file exists already. Edit it, or move it away to start again." });
  const { apis, catalog, problems } = await build({ specs });
  if (problems.length > 0) throw new BadInput(...problems);

  // Through node_modules where that exists, since a package manager's own folders have versions in their names.
  const schema = ["node_modules/reach-gen/overrides.schema.json"].find(isFile) ?? packageFile("overrides.schema.json");
  const schemaPath = relative(dirname(file), schema).replaceAll(sep, "/");
  onFile(file, () => writeFileSync(file, fill("overrides", { schemaPath, apis: apis.map(apiView) }), { flag: "wx" }));
  console.log(
    `Wrote ${displayPath(file)}, which lists ${counted(catalog.tools.length, "tool")}. Edit it, then run reach-gen ${printable(specs)}.`,
  );
  return EXIT.fine;
}
