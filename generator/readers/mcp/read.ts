import type { McpBinding } from "../../../runtime/contract/bindings/mcp.js";
import { optionalBearer } from "../../model/credentials.js";
import { describe } from "../../model/description.js";
import { weigh } from "../../model/effects/evidence.js";
import { buildInput } from "../../model/http/input.js";
import { EmbeddedSchemas } from "../../model/json-schema/embedded.js";
import { words } from "../../model/naming/words.js";
import { plainText } from "../../model/prose.js";
import { catchFault, SpecFault } from "../../support/faults.js";
import { BadInput } from "../../support/problems.js";
import type { Document } from "../../support/source/document.js";
import { type Raw, record, text } from "../../support/source/raw.js";
import type { Workspace } from "../../support/source/workspace.js";
import { compareText, defined, digest, groupBy, unlessEmpty } from "../../support/util.js";
import type { Operation, ReadApi, ReadContext, Skipped } from "../reader.js";
import { listedTools } from "./find.js";

/** The list says what the tools are. Where they run is for the overrides alone to say. */
export function readMcp(document: Document, workspace: Workspace, { overrides, envPrefix }: ReadContext): ReadApi {
  const listed = listedTools(document.value);
  if (listed.length === 0) {
    const message = 'This holds no MCP tools. Save the result of tools/list here, or run "reach-gen pull".';
    throw new BadInput({ at: document.locate([]), message });
  }
  const schemas = new EmbeddedSchemas(document, workspace);
  const skipped: Skipped[] = [];
  const skip = (operation: string, fault: SpecFault): [] => {
    skipped.push({ operation, reason: () => fault.problem(), faulty: true });
    return [];
  };
  const byName = [...groupBy(listed.map(record), (raw) => text(raw.name) ?? "")].sort(([a], [b]) => compareText(a, b));
  const read = byName.flatMap(([name, [raw = {}, twin]]) => {
    const fault = (message: string, node: Raw) =>
      new SpecFault(message, () => document.locate(document.pathOf(node) ?? []));
    if (name === "") return skip("?", fault('A tool needs a "name".', raw));
    if (twin) return skip(name, fault("The server lists two tools with this name.", twin));
    return catchFault(
      () => readTool(name, raw, schemas),
      (found) => skip(name, found),
    );
  });
  const faultIn = schemas.finish();
  const operations = read.flatMap((one) => {
    const fault = faultIn([one.tool.input, one.tool.output ?? {}]);
    return fault ? skip(one.operation, fault) : one;
  });

  const { source } = overrides;
  const launch = typeof source === "object" && "mcp" in source && typeof source.mcp === "object" && source.mcp;
  return {
    api: { ...(launch ? { protocols: { mcp: { launch } } } : optionalBearer(envPrefix)), schemas: schemas.table },
    operations,
    skipped,
  };
}

function readTool(name: string, raw: Raw, schemas: EmbeddedSchemas): Operation {
  const { input, choices, sources, wire } = buildInput([], schemas.input(raw.inputSchema ?? {}, name));
  const { argument, renamed, extra } = wire.body ?? {};
  const binding = defined<McpBinding>({
    protocol: "mcp",
    tool: name,
    arguments: unlessEmpty(defined({ argument, renamed, extra })),
  });
  const phrase = words(name);
  return {
    operation: name,
    names: [phrase.length > 0 ? phrase : ["tool", digest(name, 6)]],
    group: "tools",
    sources,
    tool: defined({
      ...describe("", plainText(raw.description) || plainText(raw.title), name),
      // Its annotations and its name are only the server's word, so they are no evidence.
      ...weigh(),
      input,
      output: schemas.output(raw.outputSchema, name),
      choices,
      binding,
    }),
  };
}
