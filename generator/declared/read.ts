import { isRecord, own } from "../../runtime/json.js";
import { optionalBearer } from "../default-auth.js";
import { EmbeddedSchemas } from "../json-schema/embedded.js";
import { words } from "../naming/words.js";
import { type Raw, record } from "../openapi/raw.js";
import { SpecFault } from "../openapi/spec.js";
import { toolSettings } from "../overrides/schema.js";
import { validateDocument } from "../overrides/validate.js";
import { attempt, BadInput, type Location, type Problem } from "../problems.js";
import type { Operation, ReadApi, ReadContext } from "../reader.js";
import { shareServer } from "../servers.js";
import { Document } from "../source/document.js";
import type { Workspace } from "../source/workspace.js";
import { SETTINGS_YAML } from "../source/yaml.js";
import { compareText, defined } from "../util.js";
import { bindCommand } from "./command.js";
import type { Bound, Declared } from "./declared.js";
import { bindHttp } from "./http.js";
import { DECLARATIONS, type Declaration, fileSchema } from "./schema.js";
import { bindSql } from "./sql.js";

interface Entry {
  declaration: Declaration;
  /** As written, since a schema is located by its identity. */
  raw: Raw;
  locate(...keys: PropertyKey[]): Location;
}

/** The file is the user's own work, so any fault in it stops generation. */
export function readDeclared(file: string, workspace: Workspace, context: ReadContext): ReadApi {
  const document = new Document(file, workspace.text(file), SETTINGS_YAML);
  const entries = entriesOf(document);
  const schemas = new EmbeddedSchemas(document, workspace);
  const problems: Problem[] = [];
  const operations = entries.flatMap((entry, index) => {
    const { name } = entry.declaration;
    if (entries[index - 1]?.declaration.name === name)
      problems.push({ at: entry.locate("name"), message: `Two tools are named "${name}". Rename one.` });
    return attempt(problems, () => readEntry(entry, schemas)) ?? [];
  });
  const faultIn = schemas.finish();
  for (const { tool } of operations)
    problems.push(...[faultIn([tool.input, tool.output ?? {}])?.problem() ?? []].flat());
  if (problems.length > 0) throw new BadInput(...problems);

  const protocols = new Set(entries.map(({ declaration }) => declaration.protocol));
  const baseUrl = shareServer(operations, context.overrides);
  return {
    api: defined({
      base_url: baseUrl?.url,
      url_for: protocols.has("sql") && protocols.has("http") ? "sql" : undefined,
      ...(protocols.has("http") && optionalBearer(context.envPrefix)),
      schemas: schemas.table,
    }),
    operations,
    skipped: [],
    baseUrl,
  };
}

/** By name. */
function entriesOf(document: Document): Entry[] {
  const { value } = document;
  const above = Array.isArray(value) ? [] : ["tools"];
  const tools = Array.isArray(value) ? value : own(record(value), "tools");
  if (!Array.isArray(tools) || tools.length === 0) {
    const message = 'A tools file is a list of tools, each with "name", "description" and "protocol".';
    throw new BadInput({ at: document.locate(above), message });
  }
  // Keys that begin with `x-` are a place for YAML anchors.
  const plain = (node: unknown): unknown =>
    isRecord(node) ? Object.fromEntries(Object.entries(node).filter(([key]) => !key.startsWith("x-"))) : node;
  const byIndex = { ...tools.map(plain) };
  const schema = fileSchema(
    tools.map((tool) => record(tool).protocol),
    above.length === 0,
  );
  const problems = [...document.duplicates];
  validateDocument(
    document,
    above.length === 0 ? byIndex : { ...record(plain(value)), tools: byIndex },
    schema,
    problems,
  );
  if (problems.length > 0) throw new BadInput(...problems);
  return tools
    .map((raw, index) => ({
      raw,
      declaration: DECLARATIONS[raw.protocol as Declaration["protocol"]].parse(plain(raw)),
      locate: (...keys: PropertyKey[]) => document.locate([...above, index, ...keys]),
    }))
    .sort((a, b) => compareText(a.declaration.name, b.declaration.name));
}

function bind(declaration: Declaration, declared: Declared): Bound {
  if (declaration.protocol === "http") return bindHttp(declaration, declared);
  const bound = declaration.protocol === "sql" ? bindSql(declaration, declared) : bindCommand(declaration, declared);
  return { ...bound, tool: { ...bound.tool, auth: [[]] } };
}

function readEntry({ declaration, raw, locate }: Entry, schemas: EmbeddedSchemas): Operation {
  const { name, description } = declaration;
  const contentType = declaration.protocol === "http" ? declaration.content_type : undefined;
  try {
    const body = schemas.input(raw.input_schema ?? {}, name, contentType);
    const output = schemas.output(raw.output_schema, name);
    const fail = (message: string, ...keys: PropertyKey[]): never => {
      throw new BadInput({ at: locate(...keys), message });
    };
    const { tool, ...bound } = bind(declaration, { body, output, table: schemas.table, locate, fail });
    const keys = Object.entries(declaration).filter(([key]) => Object.hasOwn(toolSettings.shape, key));
    return {
      ...bound,
      operation_id: name,
      names: [words(name)],
      group: "tools",
      tool: defined({ description, ...tool, output: output ?? tool.output }),
      settings: { values: { ...Object.fromEntries(keys), name }, locate: (path) => locate(...path) },
    };
  } catch (error) {
    throw error instanceof SpecFault ? new BadInput(error.problem()) : error;
  }
}
