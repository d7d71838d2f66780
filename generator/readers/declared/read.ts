import type { Schema, SchemaTable } from "../../../runtime/contract/index.js";
import { own } from "../../../runtime/util/json.js";
import { readSettings, withoutAnchors } from "../../config/settings-file.js";
import { toolSettings } from "../../config/tool-schema.js";
import { validateDocument } from "../../config/validate.js";
import { optionalBearer } from "../../model/credentials.js";
import { EmbeddedSchemas } from "../../model/json-schema/embedded.js";
import { words } from "../../model/naming/words.js";
import { orBadInput } from "../../support/faults.js";
import { attempt, BadInput, type Location, type Problem } from "../../support/problems.js";
import type { Document } from "../../support/source/document.js";
import { type Raw, record } from "../../support/source/raw.js";
import type { Workspace } from "../../support/source/workspace.js";
import { compareText, defined } from "../../support/util.js";
import type { Operation, ReadApi, ReadContext } from "../reader.js";
import { shareServer } from "../servers.js";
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
  const document = readSettings(file, workspace.text(file));
  const entries = entriesOf(document);
  const schemas = new EmbeddedSchemas(document, workspace);
  const problems: Problem[] = [];
  const typed = entries.flatMap((entry, index) => {
    const { name } = entry.declaration;
    if (entries[index - 1]?.declaration.name === name)
      problems.push({ at: entry.locate("name"), message: `Two tools are named "${name}". Rename one.` });
    return attempt(problems, () => ({ ...entry, ...orBadInput(() => schemasOf(entry, schemas)) })) ?? [];
  });
  // Finish the table first: binding follows references, and only finishing breaks their cycles.
  const faultIn = schemas.finish();
  const operations = typed.flatMap((entry) => {
    const fault = faultIn([...argumentSchemas(entry.body), entry.output ?? {}]);
    if (fault) problems.push(fault.problem());
    return fault ? [] : (attempt(problems, () => operationOf(entry, schemas.table)) ?? []);
  });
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

/** The file's tools, sorted by name. Throws BadInput. */
function entriesOf(document: Document): Entry[] {
  const { value } = document;
  const above = Array.isArray(value) ? [] : ["tools"];
  const tools = Array.isArray(value) ? value : own(record(value), "tools");
  if (!Array.isArray(tools) || tools.length === 0) {
    const message = 'A tools file is a list of tools, each with "name", "description" and "protocol".';
    throw new BadInput({ at: document.locate(above), message });
  }
  // As a map, so that each tool can have its own protocol's schema.
  const byIndex = { ...tools.map(withoutAnchors) };
  const schema = fileSchema(
    tools.map((tool) => record(tool).protocol),
    above.length === 0,
  );
  const problems = [...document.duplicates];
  validateDocument(
    document,
    above.length === 0 ? byIndex : { ...record(withoutAnchors(value)), tools: byIndex },
    schema,
    problems,
  );
  if (problems.length > 0) throw new BadInput(...problems);
  return tools
    .map((raw, index) => ({
      raw,
      declaration: DECLARATIONS[raw.protocol as Declaration["protocol"]].parse(withoutAnchors(raw)),
      locate: (...keys: PropertyKey[]) => document.locate([...above, index, ...keys]),
    }))
    .sort((a, b) => compareText(a.declaration.name, b.declaration.name));
}

function bind(declaration: Declaration, declared: Declared): Bound {
  if (declaration.protocol === "http") return bindHttp(declaration, declared);
  const bound = declaration.protocol === "sql" ? bindSql(declaration, declared) : bindCommand(declaration, declared);
  // The API's credential is for its HTTP tools alone.
  return { ...bound, tool: { ...bound.tool, auth: [[]] } };
}

const argumentSchemas = ({ flat, schema }: Declared["body"]): Schema[] =>
  flat ? [...Object.values(flat.fields), flat.extra ?? {}] : [schema];

type Schemas = Pick<Declared, "body" | "output">;

/** Throws a SpecFault. */
function schemasOf({ declaration, raw }: Entry, schemas: EmbeddedSchemas): Schemas {
  const contentType = declaration.protocol === "http" ? declaration.content_type : undefined;
  return {
    body: schemas.input(raw.input_schema ?? {}, declaration.name, contentType),
    output: schemas.output(raw.output_schema, declaration.name),
  };
}

/** Throws BadInput. */
function operationOf({ declaration, locate, body, output }: Entry & Schemas, table: SchemaTable): Operation {
  const { name, description } = declaration;
  const fail = (message: string, ...keys: PropertyKey[]): never => {
    throw new BadInput({ at: locate(...keys), message });
  };
  const { tool, ...bound } = bind(declaration, { body, output, table, locate, fail });
  const keys = Object.entries(declaration).filter(([key]) => Object.hasOwn(toolSettings.shape, key));
  return {
    ...bound,
    operation_id: name,
    names: [words(name)],
    group: "tools",
    tool: defined({ description, ...tool, output: output ?? tool.output }),
    settings: { values: { ...Object.fromEntries(keys), name }, locate: (path) => locate(...path) },
  };
}
