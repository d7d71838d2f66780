import { refName, type Schema, type SchemaTable, typesOf } from "../../../runtime/contract/schema/schema.js";
import { own } from "../../../runtime/util/json.js";
import { cached } from "../../../runtime/util/values.js";
import { ownValues, typeOfValue } from "../../model/schemas.js";
import { append, unique } from "../../support/util.js";
import { enumOf, type Form, fieldsOf, formatOf, isClosed, type Kind, requiredOf, type Value } from "./forms.js";

export type Notes = Pick<Schema, "description" | "deprecated" | "default" | "examples">;

interface Branch {
  facets: readonly Schema[];
  name?: string;
}

const NOTE_KEYS = new Set(["description", "deprecated", "default", "examples"]);
const LINK_KEYS = new Set(["$ref", "anyOf", "oneOf", "allOf"]);
/** Unions inside an `allOf` multiply. Past this many branches, each is taken alone. */
const MAX_PRODUCT = 2000;

const IMPLIED: readonly (readonly [Kind, readonly (keyof Schema)[]])[] = [
  ["object", ["properties", "required", "additionalProperties", "patternProperties", "minProperties", "maxProperties"]],
  ["array", ["items", "prefixItems", "minItems", "maxItems", "uniqueItems", "contains"]],
  ["string", ["pattern", "minLength", "maxLength"]],
  ["number", ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"]],
];
const EVERY_KIND: readonly Kind[] = ["null", "boolean", "number", "string", "array", "object"];

const bytesKind = ({ format, anyOf }: Schema): Kind | undefined =>
  anyOf && (format === "byte" ? "bytes" : format === "binary" ? "file" : undefined);

function statedKinds(facet: Schema): Kind[] | undefined {
  const bytes = bytesKind(facet);
  if (bytes) return [bytes];
  const typed = typesOf(facet).map((type) => (type === "integer" ? "number" : type));
  const listed = ownValues(facet)?.map(typeOfValue);
  if (typed.length === 0) return listed;
  return listed ? typed.filter((kind) => listed.includes(kind)) : typed;
}

function kindsOf(facets: readonly Schema[]): readonly Kind[] | undefined {
  const [first, ...others] = facets.map(statedKinds).filter((kinds) => kinds !== undefined);
  if (first) return unique(first).filter((kind) => others.every((kinds) => kinds.includes(kind)));
  const implied = IMPLIED.filter(([, keys]) => facets.some((facet) => keys.some((key) => facet[key] !== undefined)));
  if (implied.length > 0) return implied.map(([kind]) => kind);
  return facets.length > 0 ? EVERY_KIND : undefined;
}

function hasKeyBeyond(schema: Schema, ignored: (key: string) => boolean): boolean {
  for (const key in schema) if (!NOTE_KEYS.has(key) && !ignored(key)) return true;
  return false;
}

/** Reads the schemas of one table as values. The same schema always gives the same object, so cycles close. */
export class Values {
  readonly #ids = new Map<Schema, number>();
  readonly #values = new Map<string, Value>();
  readonly #forms = new Map<string, Form>();
  readonly #branches = new Map<Schema, readonly Branch[]>();
  readonly #unions = new Map<string, Schema>();
  readonly #names = new Map<Schema, string>();

  constructor(readonly table: SchemaTable) {
    for (const [name, schema] of Object.entries(table)) this.#names.set(schema, name);
  }

  /** The value that matches all of `parts`. */
  of(parts: readonly Schema[]): Value {
    const cores = parts.map((part) => this.#core(part));
    return cached(this.#values, this.#key(cores), () => {
      const branches = cores.map((core) => this.#branchesOf(core)).reduce(product, [{ facets: [] }]);
      const kinds = branches.map(({ facets }) => kindsOf(facets));
      const forms = branches.flatMap((branch, index) => (kinds[index] ?? []).map((kind) => this.#form(kind, branch)));
      const unions = cores.map((core) => this.#nonNull(core));
      const listed = unions.flatMap((core) => (bytesKind(core) ? [] : (core.anyOf ?? core.oneOf ?? [])));
      return {
        id: this.#values.size,
        forms: kinds.includes(undefined)
          ? undefined
          : this.#joinEnums(unique(forms)).flatMap((form) => this.#members(form)),
        exclusive: unions.some((core) => core.oneOf),
        texts: listed.flatMap((branch) => this.notes([branch]).description ?? []).sort(),
      };
    });
  }

  /** What is said of a value without constraining it. The nearest word wins. */
  notes(parts: readonly Schema[]): Notes {
    const notes: Notes = {};
    for (const part of parts) {
      for (let next: Schema | undefined = part; next; next = this.#target(next) ?? onlyBranch(next)) {
        notes.description ??= next.description;
        notes.deprecated ??= next.deprecated;
        notes.examples ??= next.examples;
        if (notes.default === undefined) notes.default = next.default;
      }
    }
    return notes;
  }

  /** One object with the fields of all these, each required only if all require it. */
  blend(forms: readonly Form[]): Form {
    const schema = cached(this.#unions, `blend ${forms.map(({ id }) => id)}`, (): Schema => {
      const options = new Map<string, (readonly Schema[])[]>();
      for (const form of forms) for (const [name, parts] of fieldsOf(form)) append(options, name, parts);
      const required = forms.map(requiredOf);
      return {
        properties: Object.fromEntries([...options].map(([name, each]) => [name, this.#anyOf(each)])),
        required: [...options.keys()].filter((name) => required.every((names) => names.has(name))),
        additionalProperties: forms.some((form) => !isClosed(form)),
      };
    });
    return this.#form("object", { facets: [schema] });
  }

  #anyOf(options: readonly (readonly Schema[])[]): Schema {
    const key = unique(options.map((parts) => this.#key(parts))).sort();
    return cached(this.#unions, key.join("|"), () => ({
      ...this.notes(options.flat()),
      anyOf: options.map((allOf) => ({ allOf })),
    }));
  }

  #target({ $ref }: Schema): Schema | undefined {
    return $ref === undefined ? undefined : own(this.table, refName($ref));
  }

  /** Skips references that add only notes, so that every use of a named schema is the same value. */
  #core(schema: Schema): Schema {
    let core = schema;
    for (let next = this.#target(core); next && !hasKeyBeyond(core, (key) => key === "$ref"); next = this.#target(core))
      core = next;
    return core;
  }

  #nonNull(core: Schema): Schema {
    return this.#core(onlyBranch(core) ?? core);
  }

  #key(schemas: readonly Schema[]): string {
    return unique(schemas.map((schema) => cached(this.#ids, schema, () => this.#ids.size)))
      .sort()
      .join();
  }

  #form(kind: Kind, { facets, name }: Branch): Form {
    const key = `${kind} ${this.#key(facets)}`;
    return cached(this.#forms, key, () => ({ id: this.#forms.size, kind, facets: unique(facets), name }));
  }

  #branchesOf(schema: Schema): readonly Branch[] {
    return cached(this.#branches, schema, () => {
      const facets = hasKeyBeyond(schema, (key) => LINK_KEYS.has(key)) ? [schema] : [];
      if (bytesKind(schema)) return [{ facets }];
      const all = [this.#target(schema) ?? [], schema.allOf ?? []].flat().map((part) => this.#branchesOf(part));
      const any = [schema.anyOf, schema.oneOf].flatMap((union) =>
        union ? [unique(union.flatMap((branch) => this.#branchesOf(this.#core(branch))))] : [],
      );
      return [...all, ...any].reduce(product, [{ facets, name: this.#names.get(schema) }]);
    });
  }

  /** GraphQL members with the same selection share a branch, and leave it when they gain a field. */
  #members(form: Form): Form[] {
    const names = fieldsOf(form).get("__typename")?.[0]?.enum ?? [];
    if (names.length < 2) return [form];
    return names.map((name) => {
      const member = cached(this.#unions, `member ${name}`, () => ({ properties: { __typename: { enum: [name] } } }));
      return this.#form(form.kind, { facets: [...form.facets, member] });
    });
  }

  /** A union of constants is an enum. */
  #joinEnums(forms: readonly Form[]): Form[] {
    const groups = new Map<Kind | Form, Form[]>();
    for (const form of forms) append(groups, form.kind === "null" || enumOf(form) ? form.kind : form, form);
    return [...groups.values()].flatMap((group) => {
      const [first] = group;
      if (!first || group.length === 1 || first.kind === "null") return first ?? [];
      const values = [...new Map(group.flatMap((form) => [...(enumOf(form) ?? [])])).values()];
      const format = group.map(formatOf).reduce((a, b) => (a === b ? a : undefined));
      return this.#form(first.kind, { facets: [{ enum: values, format }] });
    });
  }
}

/** The schema that this one only wraps, perhaps to allow null. */
function onlyBranch(schema: Schema): Schema | undefined {
  const branches = (schema.anyOf ?? schema.oneOf ?? schema.allOf)?.filter((branch) => branch.type !== "null");
  return branches?.length === 1 ? branches[0] : undefined;
}

function product(left: readonly Branch[], right: readonly Branch[]): readonly Branch[] {
  const [only] = left;
  if (left.length === 1 && only?.facets.length === 0 && only.name === undefined) return right;
  if (Math.min(left.length, right.length) > 1 && left.length * right.length > MAX_PRODUCT) return [...left, ...right];
  return left.flatMap((a) => right.map((b) => ({ facets: [...a.facets, ...b.facets], name: b.name ?? a.name })));
}
