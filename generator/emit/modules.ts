import { isDeepStrictEqual } from "node:util";
import { LOCK_FILE, LOCK_FORMAT_VERSION } from "../../runtime/contract/catalog.js";
import type { Api, Lock, Schema, Tool } from "../../runtime/contract/index.js";
import { JOB_TICKET_SCHEMA } from "../../runtime/contract/job.js";
import { shapedSchema } from "../../runtime/contract/schema/select.js";
import { shapeOf } from "../../runtime/contract/shape.js";
import type { Build } from "../build/build.js";
import { capitalised, words } from "../model/naming/words.js";
import { claim, compareText, digest, groupBy, isEmpty } from "../support/util.js";
import { type Original, originalsIn, withStandIns } from "./shared.js";
import { Code, docComment, identifier, literal } from "./syntax.js";
import { fill } from "./templates.js";
import { schemaComment, TypePrinter } from "./types.js";

/** Content by path, relative to the output folder and with forward slashes. The lock comes last. */
export type OutputFiles = Map<string, Buffer>;

export const fileDigest = (content: string | Buffer): string => digest(content, 16);

const REFUSED_BY_WINDOWS = /^(con|prn|aux|nul|com\d|lpt\d)$/;

function fileName(text: string): string {
  const name = words(text).join("-").slice(0, 80) || "tools";
  return name === "api" || name === "types" || REFUSED_BY_WINDOWS.test(name) ? `${name}-tools` : name;
}

function names(list: readonly string[], [open, close]: "{}" | "[]", indent = ""): string {
  const oneLine = open === "{" ? `{ ${list.join(", ")} }` : `[${list.join(", ")}]`;
  return oneLine.length <= 80
    ? oneLine
    : `${open}\n${list.map((name) => `${indent}  ${name},\n`).join("")}${indent}${close}`;
}

/** What the modules of a catalog call each other's parts. */
interface Links {
  identifiers: ReadonlyMap<Api | Tool, string>;
  originals: ReadonlyMap<Api | Tool, Original>;
  folders: ReadonlyMap<Api | Tool, string>;
  /** Of a module's path in an import. */
  extension: string;
}

/** An API or a tool as code. What its original has is taken from the module that is imported as `original`. */
function dataOf(item: Api | Tool, { identifiers, originals }: Links): string {
  const original = originals.get(item);
  return literal(
    withStandIns(
      item,
      original,
      (key) =>
        new Code(
          `original.${original && identifiers.get(original.of)}.${key}${/^(output|protocols)$/.test(key) ? "!" : ""}`,
        ),
    ),
  );
}

function toolsModule(tools: readonly Tool[], api: Api, group: string, links: Links): string {
  const { identifiers, originals, folders, extension } = links;
  const owner = originals.get(api)?.of;
  const home = owner ? `../${folders.get(owner)}` : ".";
  const printer = new TypePrinter("types.");
  const typed = tools.map((tool) => {
    const name = identifiers.get(tool) ?? "";
    const [argsType, resultType] = [`${capitalised(name)}Args`, `${capitalised(name)}Result`];
    const shape = shapeOf(tool);
    const reply = shape ? shapedSchema(tool.output ?? {}, shape, api.schemas) : (tool.output ?? {});
    const result = tool.background ? JOB_TICKET_SCHEMA : reply;
    const original = originals.get(tool);
    const declare = (type: string, key: string, schema: Schema, suffix: string): string =>
      original?.keys.includes(key)
        ? `export type ${type} = original.${capitalised(identifiers.get(original.of) ?? "")}${suffix};`
        : printer.declaration(type, schema);
    const twin = original?.of as Tool | undefined;
    const isSameResult = twin && !twin.background === !tool.background && isDeepStrictEqual(shape, shapeOf(twin));
    return {
      identifier: name,
      argsType,
      resultType,
      argsDeclaration: declare(argsType, "input", tool.input, "Args"),
      resultDeclaration: isSameResult
        ? declare(resultType, "output", result, "Result")
        : printer.declaration(resultType, result),
      data: dataOf(tool, links),
      comment: docComment(`${tool.description}\n\n\`${tool.operation}\``, tool.deprecated ? ["@deprecated"] : []),
    };
  });
  const original = tools.some((tool) => originals.has(tool)) && `${home}/${group}`;
  return fill("tools", { extension, tools: typed, types: printer.usesTable && `${home}/types`, original });
}

function typesModule(api: Api): string {
  const printer = new TypePrinter("");
  const types = Object.entries(api.schemas).map(([name, schema]) => ({
    comment: schemaComment(schema),
    declaration: printer.declaration(name, schema),
  }));
  return fill("types", { types, usesReach: printer.usesReach });
}

/** Renders a catalog as TypeScript modules and the lock. */
export function renderOutput({
  catalog,
  apis,
  importExtension: extension,
}: Pick<Build, "catalog" | "apis" | "importExtension">): OutputFiles {
  const files: OutputFiles = new Map();
  // Encoding each module at once lets the strings that it was built from be freed.
  const add = (path: string, text: string) => files.set(path, Buffer.from(text));
  // Compared with a capital first, as the names of their types will be.
  const taken = new Set<string>();
  const claimIdentifier = (name: string): string => name.charAt(0) + claim(taken, capitalised(name), "_").slice(1);
  const identifiers = new Map<Api | Tool, string>(
    catalog.tools.map((tool) => [tool, claimIdentifier(identifier(tool.name))]),
  );
  const toolIdentifiers = [...identifiers.values()];
  const originals = originalsIn(catalog);
  const folders = new Map(
    apis.map(({ api, slug }) => [api, slug.replaceAll("_", "-").replace(REFUSED_BY_WINDOWS, "$1-api")]),
  );
  const links: Links = { identifiers, originals, folders, extension };

  const imports: { names: string; path: string }[] = [];
  const toolModules: string[] = [];
  const typeModules: { namespace: string; path: string }[] = [];
  const apiIdentifiers: string[] = [];
  for (const { api, slug, builtTools } of apis) {
    const folder = folders.get(api);
    const original = originals.get(api);
    const apiIdentifier = claimIdentifier(identifier(`${slug}_api`));
    identifiers.set(api, apiIdentifier);
    apiIdentifiers.push(apiIdentifier);
    imports.push({ names: `{ ${apiIdentifier} }`, path: `${folder}/api` });
    const from = original?.keys.length ? `../${links.folders.get(original.of)}/api` : undefined;
    add(
      `${folder}/api.ts`,
      fill("api", { extension, identifier: apiIdentifier, data: dataOf(api, links), original: from }),
    );
    if (!original && !isEmpty(api.schemas)) {
      typeModules.push({
        namespace: capitalised(claimIdentifier(identifier(`${slug}_types`))),
        path: `${folder}/types`,
      });
      add(`${folder}/types.ts`, typesModule(api));
    }
    const groups = [...groupBy(builtTools, ({ operation }) => fileName(operation.group))].sort(([a], [b]) =>
      compareText(a, b),
    );
    for (const [group, members] of groups) {
      const tools = members.map(({ tool }) => tool);
      const path = `${folder}/${group}`;
      toolModules.push(path);
      imports.push({
        names: names(
          tools.map((tool) => identifiers.get(tool) ?? ""),
          "{}",
        ),
        path,
      });
      add(`${path}.ts`, toolsModule(tools, api, group, links));
    }
  }
  const lists = { apis: names(apiIdentifiers, "[]", "  "), tools: names(toolIdentifiers, "[]", "  ") };
  add(
    "index.ts",
    fill("index", {
      extension,
      imports,
      toolModules,
      typeModules,
      ...lists,
      policy: literal(catalog.policy, "  "),
      sources: catalog.sources && literal(catalog.sources, "  "),
    }),
  );

  const digests = Object.fromEntries([...files].map(([path, content]) => [path, fileDigest(content)]));
  const once = <T extends Api | Tool>(item: T): T =>
    withStandIns(item, originals.get(item), () => ({ same_as: originals.get(item)?.of.name }));
  const parts = { apis: catalog.apis.map(once), tools: catalog.tools.map((tool: Tool) => once(tool)) };
  const lock: Lock = { format_version: LOCK_FORMAT_VERSION, ...catalog, ...parts, files: digests };
  return add(LOCK_FILE, `${JSON.stringify(lock, null, "\t")}\n`);
}
