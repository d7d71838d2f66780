import { NULL_VALUE, SCALARS, WELL_KNOWN } from "../../../runtime/transports/grpc/types.js";
import { didYouMean } from "../../../runtime/util/suggest.js";
import { BadInput, displayPath, type Problem } from "../../support/problems.js";
import { append } from "../../support/util.js";
import type { Loaded } from "./load.js";
import {
  type Declaration,
  type Enum,
  type Field,
  lastName,
  type Message,
  type ProtoFile,
  qualified,
  scopeOf,
} from "./model.js";

const isBuiltIn = (type: string): boolean => SCALARS.has(type) || WELL_KNOWN.has(type) || type === NULL_VALUE;

/** An API's messages and enums, with each field's type as a full name. */
export class Types {
  readonly all = new Map<string, Message | Enum>();
  /** The types of custom options, which never travel. */
  readonly optionTypes: string[] = [];
  /** What is wrong with a message's own fields. */
  readonly faults = new Map<string, () => Problem>();
  /** For each message that cannot be used, the one at fault. */
  readonly #culprits: ReadonlyMap<string, string>;

  /** Throws BadInput if a name is declared twice. */
  constructor({ files, others }: Loaded) {
    for (const type of files.flatMap((file) => file.types)) {
      const earlier = this.all.get(type.name);
      if (earlier) {
        const message = `${type.name} is also declared in ${displayPath(earlier.locate().file)}. Keep one of them.`;
        throw new BadInput({ at: type.locate(), message });
      }
      if (!isBuiltIn(type.name)) this.all.set(type.name, type);
    }
    this.#link(files);
    // Added after linking, so that a file which nothing imports cannot change what a name refers to.
    const fresh = others.filter((file) => file.types.every(({ name }) => !this.all.has(name) && !isBuiltIn(name)));
    for (const type of fresh.flatMap((file) => file.types)) this.all.set(type.name, type);
    this.#link(fresh);
    this.#culprits = this.holdersOf(this.faults.keys());
  }

  message(name: string): Message | undefined {
    const type = this.all.get(name);
    return type && "fields" in type ? type : undefined;
  }

  isMessage(name: string): boolean {
    return WELL_KNOWN.has(name) || this.message(name) !== undefined;
  }

  /** The full name of a type that is written in `scope`: the innermost declaration counts. */
  resolve(written: string, scope: string): string | undefined {
    if (SCALARS.has(written)) return written;
    const exists = (name: string): boolean => this.all.has(name) || (isBuiltIn(name) && !SCALARS.has(name));
    if (written.startsWith(".")) return exists(written.slice(1)) ? written.slice(1) : undefined;
    for (let outer = scope; ; outer = scopeOf(outer)) {
      if (exists(qualified(outer, written))) return qualified(outer, written);
      if (outer === "") return undefined;
    }
  }

  unknown(written: string, user: Declaration): Problem {
    const known = [...this.all.keys(), ...WELL_KNOWN];
    const elsewhere = known.find((name) => name.endsWith(`.${written}`));
    const hint = elsewhere
      ? ` Did you mean "${elsewhere}"?`
      : didYouMean(written, [...SCALARS.keys(), ...(written.includes(".") ? known : known.map(lastName))]);
    const message = `${user.name} has the unknown type "${written}".${hint || " Declare it, or import its file."}`;
    return { at: user.locate(), message };
  }

  /** The message whose fault makes this type unusable, if there is one. */
  culpritOf(name: string): string | undefined {
    return this.#culprits.get(name);
  }

  /** The declared types among these and inside them. */
  reachedFrom(roots: Iterable<string>): Set<string> {
    const names = new Set([...roots].filter((name) => this.all.has(name)));
    for (const name of names) {
      for (const { type } of this.message(name)?.fields ?? []) if (this.all.has(type)) names.add(type);
    }
    return names;
  }

  /** The messages among these, and those that hold one of them at any depth, each with the one that it holds. */
  holdersOf(names: Iterable<string>): Map<string, string> {
    const users = new Map<string, string[]>();
    for (const name of this.all.keys())
      for (const { type } of this.message(name)?.fields ?? []) append(users, type, name);
    const holders = new Map([...names].map((name) => [name, name]));
    for (const [name, held] of holders) {
      for (const user of users.get(name) ?? []) if (!holders.has(user)) holders.set(user, held);
    }
    return holders;
  }

  #link(files: readonly ProtoFile[]): void {
    for (const type of files.flatMap((file) => file.types)) {
      if ("fields" in type) type.fields = type.fields.map((field) => this.#linked(field, type.name, type.name));
    }
    for (const { scope, extendee, field } of files.flatMap((file) => file.extensions)) {
      const target = this.message(this.resolve(extendee, scope) ?? "");
      if (!target || target.name.startsWith("google.protobuf.")) {
        this.optionTypes.push(this.resolve(field.type, scope) ?? "");
        continue;
      }
      const jsonName = `[${qualified(scope, field.name)}]`;
      const presence = field.repeated ? undefined : "optional";
      target.fields.push(this.#linked({ ...field, jsonName, presence }, scope, target.name));
    }
    for (const type of this.all.values()) if ("fields" in type) this.#check(type);
  }

  #linked(field: Field, scope: string, owner: string): Field {
    const type = this.resolve(field.type, scope);
    if (type === undefined) {
      if (!this.faults.has(owner)) this.faults.set(owner, () => this.unknown(field.type, field));
      return field;
    }
    const isMessage = this.isMessage(type);
    return {
      ...field,
      type,
      presence: isMessage && field.presence === "optional" ? undefined : field.presence,
      expanded: isMessage || type === "string" || type === "bytes" ? undefined : field.expanded,
      delimited: isMessage ? field.delimited : undefined,
    };
  }

  #check({ name, fields }: Message): void {
    fields.sort((a, b) => a.number - b.number);
    const taken = new Map<string | number, Field>();
    for (const field of fields) {
      const rival = taken.get(field.jsonName) ?? taken.get(field.number);
      if (rival) {
        const message = `${field.name} and ${rival.name} of ${name} have the same number or JSON name. Change one.`;
        this.faults.set(name, () => ({ at: field.locate(), message }));
      }
      taken.set(field.jsonName, field).set(field.number, field);
    }
  }
}
