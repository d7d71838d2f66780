import protobuf from "protobufjs";
import type { Descriptors, EnumDescriptor, FieldDescriptor, MessageDescriptor } from "../../contract/bindings/grpc.js";
import { own } from "../../util/json.js";
import { cached } from "../../util/values.js";
import { STANDARD } from "./standard.js";
import { SCALARS, WELL_KNOWN } from "./types.js";

/** A message as protobufjs holds it. */
export type WireMessage = Record<string, unknown>;

/** Where a field lies in a WireMessage. No name from a spec reaches the code that protobufjs compiles. */
export const slotOf = (number: number): string => `f${number}`;

const WELL_KNOWN_FILES = ["any", "duration", "empty", "field_mask", "struct", "timestamp", "wrappers"];

/**
 * One API's messages as protobufjs types. On this level every field has presence, an enum is its number and a map is
 * a list of entries, so that a reply which strays from the spec can still be read.
 */
export class Wire {
  readonly #descriptors: Descriptors;
  readonly #root = new protobuf.Root();
  readonly #names = new Map<string, string>();
  readonly #types = new Map<string, protobuf.Type>();

  constructor(descriptors: Descriptors) {
    this.#descriptors = { ...STANDARD, ...descriptors };
    for (const file of WELL_KNOWN_FILES) {
      const { nested } = protobuf.common.get(`google/protobuf/${file}.proto`) ?? {};
      this.#root.define("google.protobuf", nested?.google && (nested.google as Package).nested.protobuf.nested);
    }
    const messages = Object.keys(this.#descriptors).filter((name) => this.message(name));
    for (const [index, name] of messages.entries()) this.#names.set(name, `M${index}`);
    for (const [name, alias] of this.#names) this.#add(alias, Object.values(this.message(name)?.fields ?? {}));
    this.#root.resolveAll();
  }

  message(name: string): MessageDescriptor | undefined {
    const descriptor = own(this.#descriptors, name);
    return descriptor && "fields" in descriptor ? descriptor : undefined;
  }

  enum(name: string): EnumDescriptor | undefined {
    const descriptor = own(this.#descriptors, name);
    return descriptor && "values" in descriptor ? descriptor : undefined;
  }

  isMessage(name: string): boolean {
    return WELL_KNOWN.has(name) || this.#names.has(name);
  }

  /** Whether a singular field that was never set differs from one that holds its zero value. */
  hasPresence(field: FieldDescriptor): boolean {
    return field.presence !== undefined || field.oneof !== undefined || this.isMessage(field.type);
  }

  type(name: string): protobuf.Type {
    return cached(this.#types, name, () => this.#root.lookupType(this.#reference(name)));
  }

  #reference(type: string): string {
    if (SCALARS.has(type)) return type;
    return this.enum(type) ? "int32" : `.${this.#names.get(type) ?? type}`;
  }

  #add(alias: string, fields: readonly FieldDescriptor[]): void {
    const entries = fields.map(({ number, type, key, repeated, expanded, delimited }) => {
      const entry = `${alias}_${number}`;
      if (key) {
        this.#add(entry, [
          { number: 1, type: key },
          { number: 2, type },
        ]);
      }
      const features = {
        utf8_validation: "NONE",
        repeated_field_encoding: expanded ? "EXPANDED" : "PACKED",
        message_encoding: delimited ? "DELIMITED" : "LENGTH_PREFIXED",
      };
      const rule = repeated || key ? "repeated" : undefined;
      const field = { id: number, type: key ? `.${entry}` : this.#reference(type), rule, options: { features } };
      return [slotOf(number), field] as const;
    });
    this.#root.add(protobuf.Type.fromJSON(alias, { edition: "2023", fields: Object.fromEntries(entries) }));
  }
}

interface Package {
  nested: { protobuf: protobuf.INamespace };
}
