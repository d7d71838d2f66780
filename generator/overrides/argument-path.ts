import type { SchemaTable } from "../../runtime/contract/index.js";
import { placeOf } from "../../runtime/contract/schema/place.js";
import { facetsOf, type Schema } from "../../runtime/contract/schema/schema.js";
import { isMiss, selectPath } from "../../runtime/contract/schema/select.js";
import { own } from "../../runtime/util/json.js";
import { EACH, parsePath, type Step } from "../../runtime/util/path.js";
import { didYouMean } from "../../runtime/util/suggest.js";
import type { Scope } from "../config/scope.js";
import type { Operation } from "../readers/reader.js";
import { sample } from "../support/util.js";
import { describeMiss } from "./miss.js";

/** A place in an operation's arguments: field names, with `[]` at each list. */
export type ArgumentPath = readonly [string, ...(string | typeof EACH)[]];

/** One of an operation's arguments, as the spec spells it. */
export const specName = ({ sources }: Operation, argument: string): string => own(sources, argument)?.name ?? argument;

/** Finds the places in an operation's arguments that overrides name. */
export class ArgumentPaths {
  readonly names: readonly string[];

  constructor(
    readonly operation: Operation,
    readonly table: SchemaTable,
    /** The key under `params` for each name that the overrides give. */
    private readonly renamed: ReadonlyMap<string, string> = new Map(),
  ) {
    this.names = Object.keys(operation.tool.input.properties);
  }

  /** Resolves a key that uses the spec's names, and reports it if there is no such place. */
  find(key: string, scope: Scope): ArgumentPath | undefined {
    // The spec's own name may hold dots or brackets, so the longest that fits is the argument.
    const ends = [key.length, ...[...key.matchAll(/[.[]/g)].map((match) => match.index).reverse()];
    for (const end of ends) {
      const head = key.slice(0, end);
      const argument = this.names.includes(head)
        ? head
        : this.names.find((name) => specName(this.operation, name) === head);
      if (argument !== undefined) return this.#descend(argument, key.slice(end), scope);
    }
    const known = this.names.map((name) => specName(this.operation, name));
    const head = key.split(/[.[]/)[0] ?? key;
    const others = known.length > 0 ? ` Its arguments are: ${sample(known)}.` : " It takes none.";
    return scope.stale(`${this.operation.operation} has no argument "${head}".${didYouMean(head, known) || others}`);
  }

  /** As `find`, for keys outside `params`, which may also use the name that the model sees. */
  findByAnyName(key: string, scope: Scope): ArgumentPath | undefined {
    return this.find(this.names.includes(key) ? key : (this.renamed.get(key) ?? key), scope);
  }

  #descend(argument: string, rest: string, scope: Scope): ArgumentPath | undefined {
    let steps: Step[];
    try {
      // The argument's own name need not parse as a step, so another stands in for it.
      steps = parsePath(`_${rest}`).slice(1);
    } catch {
      return scope.error(`"${argument}${rest}" is not a path: write it like items.price or items[].price.`);
    }
    const path: [string, ...(string | typeof EACH)[]] = [argument];
    for (const step of steps) {
      if (typeof step === "number")
        return scope.error("An override is about every item of a list: write [] instead of an index.");
      if (step === EACH) continue;
      if (this.#isList(path)) path.push(EACH);
      path.push(step);
      const selection = selectPath(this.operation.tool.input, path, this.table);
      if (isMiss(selection)) return scope.stale(describeMiss(`The input of ${this.operation.operation}`, selection));
    }
    return path;
  }

  /** The schema of the value there, or of each item's. */
  #schemaAt(path: readonly Step[]): Schema | undefined {
    let end: Schema | undefined;
    selectPath(this.operation.tool.input, path, this.table, (schema) => {
      end = schema;
      return { schema, optional: false };
    });
    return end;
  }

  #isList(path: ArgumentPath): boolean {
    const facets = facetsOf(this.#schemaAt(path) ?? {}, this.table);
    return facets.some((facet) => facet.items) && !facets.some((facet) => facet.properties);
  }

  /** The other places where the upstream could be given a top-level argument's name. */
  twins([argument, ...rest]: ArgumentPath): ArgumentPath[] {
    const isOpen = (name: string): boolean => own(this.operation.sources, name)?.open === true;
    const inBody = isOpen(argument) && rest.filter((step) => step !== EACH).length === 1;
    if (rest.length > 0 && !inBody) return [];
    const name = inBody ? String(rest.at(-1)) : specName(this.operation, argument);
    return this.names
      .filter((other) => other !== argument)
      .flatMap((other): ArgumentPath[] => {
        if (isOpen(other)) {
          const facets = facetsOf(this.#schemaAt([other]) ?? {}, this.table);
          if (facets[0]?.format === "binary" || facets[0]?.type === "string") return [];
          return [this.#isList([other]) ? [other, EACH, name] : [other, name]];
        }
        return specName(this.operation, other).toLowerCase() === name.toLowerCase() ? [[other]] : [];
      });
  }
}

/** Whether the object that holds the field at `path` must have it. */
export function isRequiredAt(input: Schema, path: readonly Step[], table: SchemaTable): boolean {
  const { facets } = placeOf(input, table).at(path.slice(0, -1));
  return facets.some(({ required }) => required?.some((name) => name === path.at(-1)));
}
