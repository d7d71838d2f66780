import { unescape as percentDecode } from "node:querystring";
import type { Schema, SchemaTable } from "../../../runtime/contract/index.js";
import { typesOf } from "../../../runtime/contract/schema/schema.js";
import type { KeyPath } from "../../../runtime/util/files/positions.js";
import { own } from "../../../runtime/util/json.js";
import type { SpecFault } from "../../support/faults.js";
import type { Location } from "../../support/problems.js";
import { Document } from "../../support/source/document.js";
import type { Raw } from "../../support/source/raw.js";
import type { Workspace } from "../../support/source/workspace.js";
import { type Body, readBody } from "../http/body.js";
import { Spec, type Target } from "./spec.js";
import { SchemaTableBuilder } from "./table.js";

/** Any file as OpenAPI 3.1, whose schemas are JSON Schema. */
class AsOpenApi extends Document {
  override readonly value: Raw;

  constructor(private readonly source: Document) {
    super(source.file, "{}");
    this.value = { openapi: "3.1.0", file: source.value };
    this.size = source.size;
  }

  override locate(path: KeyPath): Location {
    return this.source.locate(path.slice(1));
  }
}

const isNode = (value: unknown): value is Raw => typeof value === "object" && value !== null;

/** Here `#` is the schema that holds the reference, not the file. */
class SchemaFile extends Spec {
  readonly #roots = new WeakMap<object, unknown>();

  enter(node: unknown, root = node): void {
    if (!isNode(node) || this.#roots.has(node)) return;
    this.#roots.set(node, root);
    for (const child of Object.values(node)) this.enter(child, root);
  }

  override target(holder: Raw, ref: string): Target {
    const pointer = percentDecode(ref)
      .split("/")
      .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
    const root = pointer.shift() === "#" ? this.#roots.get(holder) : undefined;
    const node = pointer.reduce((parent, step) => (isNode(parent) ? own(parent, step) : undefined), root);
    return node === undefined ? super.target(holder, ref) : { node, file: this.document.file, pointer };
  }
}

/** Reads the stand-alone JSON Schemas in one file into one table. Its methods throw a SpecFault. */
export class EmbeddedSchemas {
  readonly #file: SchemaFile;
  readonly #builder: SchemaTableBuilder;

  constructor(document: Document, workspace: Workspace) {
    this.#file = new SchemaFile(new AsOpenApi(document), workspace);
    this.#builder = new SchemaTableBuilder(this.#file);
  }

  get table(): SchemaTable {
    return this.#builder.table;
  }

  /** An object's schema as a request body, whose fields are arguments where it is plain enough. */
  input(node: unknown, hint: string, contentType = "application/json"): Body {
    this.#file.enter(node);
    const raw = { required: true, content: { [contentType]: { schema: node } } };
    const body = readBody(raw, hint, this.#file, this.#builder) as Body;
    if (body.flat) return body;
    const schema = this.#builder.resolve(body.schema);
    if (!typesOf(schema).every((type) => type === "object"))
      throw this.#file.fault('The schema of the arguments must have "type: object".', node);
    const { anyOf, oneOf, allOf, additionalProperties, patternProperties, required = [] } = schema;
    if (anyOf ?? oneOf ?? allOf ?? additionalProperties ?? patternProperties) return body;
    // A bare `type: object` is how a tool with no arguments is written.
    return { ...body, flat: { fields: Object.fromEntries(required.map((name) => [name, {}])), required } };
  }

  output(node: unknown, hint: string): Schema | undefined {
    this.#file.enter(node);
    return node === undefined || node === null ? undefined : this.#builder.convert([node], "response", `${hint} reply`);
  }

  /** Completes the table. Gives a test for whether schemas need one that could not be read. */
  finish(): (schemas: readonly Schema[]) => SpecFault | undefined {
    return this.#builder.finish();
  }
}
