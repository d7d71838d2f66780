import { JOB_TICKET_SCHEMA } from "../../../contract/job.js";
import { foldSchema } from "../../../contract/schema/fold.js";
import { withoutRemarks } from "../../../contract/schema/remarks.js";
import type { Schema, SchemaTable } from "../../../contract/schema/schema.js";
import { shapedSchema } from "../../../contract/schema/select.js";
import { type Member, type NamedType, SchemaPrinter } from "../../../contract/schema/typescript.js";
import { shapeOf } from "../../../contract/shape.js";
import { descriptionOf } from "../../../core/listing.js";
import { approvalOf } from "../../../core/policy/access.js";
import type { Entry } from "../../../core/registry.js";
import { own } from "../../../util/json.js";
import { clip, listOf } from "../../../util/text.js";
import { cached } from "../../../util/values.js";
import { positionArgumentOf } from "../paging.js";

/** A model is shown the types of a result, nearest first, until they have this many characters. */
const RESULT_TYPES_LENGTH = 900;
const MAX_COMMENT_LENGTH = 300;

const NAMED: Record<Exclude<NamedType, "Int64">, string> = {
  Bytes: "(string | { base64: string })",
  Upload: "(string | { text?: string; base64?: string; filename?: string; content_type?: string })",
  Download: "(string | { base64: string; content_type?: string })",
};

const oneLine = (text: string): string => text.replace(/\s+/g, " ").trim();

function commentOn({ description, default: fallback, format, type, deprecated }: Schema): string {
  const facts = [
    deprecated && "Deprecated.",
    description && clip(oneLine(description), MAX_COMMENT_LENGTH),
    type === "string" && format && `(${format})`,
    fallback !== undefined && `Default: ${JSON.stringify(fallback)}`,
  ].filter(Boolean);
  return facts.length > 0 ? ` // ${facts.join(" ")}` : "";
}

interface Style {
  comments?: boolean;
  /** A large integer is a string, which only the checker needs to be told. */
  int64?: string;
  /** Goes before each name, which might otherwise hide one of the language's, such as `Promise`. */
  prefix?: string;
}

/** Prints compact types, and notes the names that they use. */
class Printer extends SchemaPrinter {
  readonly used = new Set<string>();

  constructor(
    private readonly table: SchemaTable,
    private readonly style: Style = {},
  ) {
    super();
  }

  type(schema: Schema): string {
    return this.print(schema).text;
  }

  alias(name: string): string {
    return `type ${this.reference(name)} = ${this.type(own(this.table, name) ?? {})}`;
  }

  /** Every type that was used, directly or not. */
  aliases(): string[] {
    const lines: string[] = [];
    for (const name of this.used) lines.push(this.alias(name));
    return lines;
  }

  protected reference(name: string): string {
    this.used.add(name);
    return (this.style.prefix ?? "") + name;
  }

  protected named(name: NamedType): string {
    return name === "Int64" ? (this.style.int64 ?? "number") : NAMED[name];
  }

  protected object(members: readonly Member[]): string {
    const comments = members.map(({ schema }) => (this.style.comments ? commentOn(schema) : ""));
    const fields = members.map(({ label, type }, at) => `${label}: ${type}${comments[at]}`);
    return comments.some(Boolean) ? `{\n${fields.join("\n")}\n}` : `{ ${fields.join("; ")} }`;
  }
}

export function resultSchemaOf({ tool, api }: Entry): Schema {
  if (tool.background) return JOB_TICKET_SCHEMA;
  const shape = shapeOf(tool);
  return shape ? shapedSchema(tool.output ?? {}, shape, api.schemas) : (tool.output ?? {});
}

const argumentsLabel = ({ input }: Entry): string => (input.required?.length ? "args" : "args?");

/** Sets the checker's names apart. No message shows it. */
export const TYPE_PREFIX = "$Reach_";

const modules = new WeakMap<Entry, string>();

/** For the checker: a module that exports the tool's type as `Tool`. It has none of the spec's sentences. */
export const moduleOf = (entry: Entry): string =>
  cached(modules, entry, () => {
    const printer = new Printer(entry.api.schemas, { int64: "(number | string)", prefix: TYPE_PREFIX });
    const [args, result] = [printer.type(entry.input), printer.type(resultSchemaOf(entry))];
    const signature = `export type Tool = (${argumentsLabel(entry)}: ${args}) => Promise<${result}>`;
    return [signature, ...printer.aliases()].join(";\n");
  });

/** The types that a printer has used, as far as they fit, and the names of the others. */
function nearestTypes(printer: Printer, table: SchemaTable, shown: Set<string>): string[] {
  const lines: string[] = [];
  const omitted: string[] = [];
  let room = RESULT_TYPES_LENGTH;
  for (const name of printer.used) {
    if (shown.has(name)) continue;
    // Another printer, so that a type which is left out brings no further names.
    const { length } = new Printer(table).alias(name);
    if (length > room && lines.length > 0) omitted.push(name);
    else {
      lines.push(printer.alias(name));
      shown.add(name);
      room -= length;
    }
  }
  return omitted.length > 0 ? [...lines, `// Give path to see ${listOf(omitted, "or", 30)}.`] : lines;
}

/** For a model: each tool's signature with the comments on its arguments, and the nearest types of its result. */
export function declarationsOf(entries: readonly Entry[]): string {
  const shownByApi = new Map<string, Set<string>>();
  const blocks = entries.map((entry) => {
    const { tool, api, input } = entry;
    const shown = cached(shownByApi, api.name, () => new Set<string>());
    const { $defs = {}, ...folded } = foldSchema(withoutRemarks(input), api.schemas, tool.max_input_bytes);
    const [inputs, outputs] = [new Printer($defs, { comments: true }), new Printer(api.schemas)];
    const hasPages = tool.paging ?? positionArgumentOf(entry);
    const facts = [tool.effect, approvalOf(tool) !== "none" && "needs approval", hasPages && "has pages"];
    const args = Object.keys(input.properties).length > 0 || input.additionalProperties ? inputs.type(folded) : "{}";
    const lines = [
      `// ${oneLine(tool.details ?? descriptionOf(tool))} (${facts.filter(Boolean).join(", ")})`,
      `tools.${tool.name}(${argumentsLabel(entry)}: ${args}): Promise<${outputs.type(resultSchemaOf(entry))}>`,
      ...inputs.aliases(),
    ];
    for (const name of inputs.used) shown.add(name);
    return [...lines, ...nearestTypes(outputs, api.schemas, shown)].join("\n");
  });
  return blocks.join("\n\n");
}

/** One named type with its comments, and the nearest of those that it uses. */
export function declarationOfType(name: string, table: SchemaTable): string {
  const [commented, plain] = [new Printer(table, { comments: true }), new Printer(table)];
  plain.alias(name);
  return [commented.alias(name), ...nearestTypes(plain, table, new Set([name]))].join("\n");
}
