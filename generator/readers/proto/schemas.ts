import type { ObjectSchema, Schema } from "../../../runtime/contract/index.js";
import { refTo } from "../../../runtime/contract/schema/schema.js";
import { NULL_VALUE } from "../../../runtime/transports/grpc/types.js";
import { listOf } from "../../../runtime/util/text.js";
import { cached } from "../../../runtime/util/values.js";
import { describeChoices } from "../../model/enums.js";
import { typeName } from "../../model/naming/type-names.js";
import { sentences } from "../../model/prose.js";
import { claim, compareText, defined, groupBy, unlessEmpty } from "../../support/util.js";
import { commentText } from "./comments.js";
import { defaultOf, keySchema, leafSchema } from "./leaves.js";
import type { Types } from "./link.js";
import { type Enum, type Field, type Message, sortedValues } from "./model.js";
import { isDemanded, withRules } from "./validation.js";

/** A `patch` is a request that a field mask narrows, so it need not be complete, and must say what it is about. */
type View = "response" | "request" | "patch";

const SUFFIXES: Readonly<Record<View, string>> = { response: "", request: "Input", patch: "Patch" };

const NO_VALUE = /unspecified|unknown|undefined|invalid|unset|not_?set/i;

export const isOutputOnly = (field: Field): boolean =>
  field.behaviors.includes("OUTPUT_ONLY") && field.presence !== "required";

const isIdentity = (field: Field): boolean =>
  /^(name|id|etag)$/.test(field.name) || field.behaviors.includes("IDENTIFIER");

/** The fields of each oneof that offers a choice. */
export const oneofsOf = (fields: readonly Field[]): Field[][] =>
  [...groupBy(fields, (field) => field.oneof)].flatMap(([name, members]) =>
    name && members.length > 1 ? [members] : [],
  );

/** `shop.v1.Order.Item` is `OrderItem`, or `ShopV1OrderItem` where another package has one too. */
function tableNames(types: Types, taken: Set<string>): Map<string, string> {
  const short = (name: string): string => {
    const parts = name.split(".");
    const start = parts.findIndex((_, index) => types.all.has(parts.slice(0, index + 1).join(".")));
    return typeName(parts.slice(start).map(typeName).join(""));
  };
  const rivals = groupBy([...types.all.keys()].sort(compareText), short);
  return new Map(
    [...rivals].flatMap(([key, names]) =>
      names.map((name) => [name, claim(taken, names.length === 1 ? key : typeName(name))] as const),
    ),
  );
}

/** Writes messages as JSON Schema, following ProtoJSON. */
export class MessageSchemas {
  readonly #table: Record<string, Schema> = {};
  readonly #taken = new Set<string>();
  readonly #names: Map<string, string>;
  readonly #refs = new Map<string, Schema>();
  /** Filled in by `finish`, so that no chain of messages can overflow the stack. */
  readonly #pending: [key: string, type: Message | Enum, view: View][] = [];
  readonly #differInPatch: ReadonlyMap<string, string>;

  constructor(private readonly types: Types) {
    this.#names = tableNames(types, this.#taken);
    const differs = (field: Field): boolean =>
      this.#isRequired(field, "request") !== this.#isRequired(field, "patch") ||
      (isOutputOnly(field) && isIdentity(field));
    this.#differInPatch = types.holdersOf(
      [...types.all.keys()].filter((name) => types.message(name)?.fields.some(differs)),
    );
  }

  /** The table, with everything that the schemas given out so far refer to. */
  finish(): Record<string, Schema> {
    for (const [key, type, view] of this.#pending) {
      const description = commentText(type.comment) || undefined;
      const schema: Schema =
        "fields" in type
          ? this.#object(type, view)
          : { type: "string", enum: sortedValues(type).map(({ name }) => name) };
      this.#table[key] = defined({ description, deprecated: type.deprecated || undefined, ...schema });
    }
    this.#pending.length = 0;
    return this.#table;
  }

  value(name: string, view: View, text = ""): Schema {
    const type = this.types.all.get(name);
    if (!type) return leafSchema(name, view === "response" ? view : "request", text);
    const ref = this.#ref(type, view);
    if ("fields" in type || view === "response") return text ? { ...ref, description: text } : ref;
    const meanings = sortedValues(type).map(({ name, comment, deprecated }) => ({
      name,
      text: sentences(deprecated && "Deprecated", commentText(comment)),
    }));
    const description = describeChoices(text || commentText(type.comment), meanings);
    return description ? { ...ref, description } : ref;
  }

  /** `rivals` are the names of the other fields of its oneof. */
  #field(field: Field, view: View, rivals: readonly string[] = []): Schema {
    const comment = commentText(field.comment);
    const isChoice = view !== "response" && rivals.length > 0;
    const text = isChoice ? sentences(comment, `Not together with ${listOf(rivals, "or", 6)}`) : comment;
    const notes = { deprecated: field.deprecated || undefined, default: defaultOf(field.type, field.default) };
    if (!field.repeated && !field.key) return defined({ ...this.value(field.type, view, text), ...notes });
    const item = this.value(field.type, view);
    const collection: Schema = field.key
      ? { type: "object", propertyNames: keySchema(field.key), additionalProperties: item }
      : { type: "array", items: item };
    return defined({ ...collection, description: text || undefined, ...notes });
  }

  #withOptions(schema: Schema, field: Field, view: View): Schema {
    if (view === "response")
      return field.redacted || field.behaviors.includes("INPUT_ONLY") ? { ...schema, writeOnly: true } : schema;
    const type = this.types.all.get(field.type);
    const checked = withRules(schema, field, type && "values" in type ? type : undefined);
    return field.redacted && checked.type === "string" ? { format: "password", ...checked } : checked;
  }

  /** An object with these fields, under the names that `nameOf` gives them. `inside` is the view of their values. */
  fields(fields: readonly Field[], view: View, inside = view, nameOf = (field: Field) => field.jsonName): ObjectSchema {
    const oneofs = new Map(oneofsOf(fields).map((members) => [members[0]?.oneof, members]));
    const properties = fields.map((field) => {
      const rivals = oneofs.get(field.oneof)?.filter((other) => other !== field);
      const schema = this.#withOptions(this.#field(field, inside, rivals?.map(nameOf)), field, view);
      const zero = view === "request" && schema.default === undefined ? this.#meaningfulZero(field) : undefined;
      return [nameOf(field), zero === undefined ? schema : { ...schema, default: zero }] as const;
    });
    return defined({
      type: "object",
      properties: Object.fromEntries(properties),
      required: unlessEmpty(fields.filter((field) => this.#isRequired(field, view)).map(nameOf)),
      additionalProperties: view === "response" ? undefined : false,
    });
  }

  /** The server cannot tell an enum that is left out from its zero value, which is then its default. */
  #meaningfulZero(field: Field): string | undefined {
    const type = this.types.all.get(field.type);
    if (!type || "fields" in type || field.presence || field.repeated || field.key) return undefined;
    if (field.oneof !== undefined || this.#isRequired(field, "request")) return undefined;
    const zero = type.values.find(({ number }) => number === 0)?.name;
    return zero === undefined || NO_VALUE.test(zero) ? undefined : zero;
  }

  #ref(type: Message | Enum, wanted: View): Schema {
    const patchless = wanted === "patch" && !this.#differInPatch.has(type.name) ? "request" : wanted;
    const view = "fields" in type ? patchless : "response";
    return cached(this.#refs, `${view} ${type.name}`, () => {
      const base = this.#names.get(type.name) ?? "";
      const key = view === "response" ? base : claim(this.#taken, base + SUFFIXES[view]);
      this.#pending.push([key, type, view]);
      return refTo(key);
    });
  }

  #object({ fields }: Message, view: View): Schema {
    const isShown = (field: Field): boolean =>
      view === "response" || !isOutputOnly(field) || (view === "patch" && isIdentity(field));
    return this.fields(fields.filter(isShown), view);
  }

  #isRequired(field: Field, view: View): boolean {
    if (field.presence === "required") return true;
    if (field.oneof !== undefined) return false;
    if (view === "patch") return false;
    if (view === "request") {
      const isOptional =
        Boolean(field.presence) || (this.types.isMessage(field.type) && !(field.repeated ?? field.key));
      return field.behaviors.includes("REQUIRED") || isDemanded(field, isOptional);
    }
    const isAlwaysWritten = !field.presence && !this.types.isMessage(field.type) && field.type !== NULL_VALUE;
    return isAlwaysWritten || Boolean(field.repeated ?? field.key);
  }
}
