import { createRequire } from "node:module";
import type * as Jsonc from "jsonc-parser";
import { type KeyPath, lineFinder, Positions } from "../../../runtime/util/files/positions.js";
import { isYamlError, loadYaml, type YamlKind } from "../../../runtime/util/files/yaml.js";
import { MAX_ALIASED_VALUES, MAX_NESTING } from "../limits.js";
import { BadInput, type Location, type Problem } from "../problems.js";
import { grouped } from "../util.js";
import { likelyCause } from "./causes.js";

/** The keys down to where a limit is passed, and which limit that is. */
interface PastLimit {
  keys: PropertyKey[];
  message: string;
}

const TOO_DEEP = `This is nested more than ${MAX_NESTING} levels deep, or a YAML alias refers to itself. Move the inner part to a $ref.`;
const TOO_MANY_ALIASES = `YAML aliases expand to more than ${grouped(MAX_ALIASED_VALUES)} values. Use $ref for repeated parts.`;

/** A parsed JSON or YAML file that can say where its parts are. Throws BadInput. */
export class Document {
  readonly value: unknown;
  /** Keys that the file repeats. As in JSON, the last one counts. */
  readonly duplicates: Problem[] = [];
  /** How many values it has, with aliases expanded. */
  size = 0;
  #positions?: Positions;
  #lineOf?: ReturnType<typeof lineFinder>;
  #parents?: Map<unknown, [parent: object, key: string]>;

  constructor(
    readonly file: string,
    readonly text: string,
    yamlKind: YamlKind = "spelled",
  ) {
    this.value = /\.json$/i.test(file) ? this.#parseJson() : this.#parseYaml(yamlKind);
    const past = typeof this.value === "object" && this.value !== null ? this.#pastLimit(this.value, 0) : undefined;
    if (past) throw new BadInput({ at: this.locate(past.keys), message: past.message });
  }

  locate(path: KeyPath): Location {
    this.#positions ??= new Positions(this.text);
    return this.#at(this.#positions.offsetOf(path));
  }

  /** The path of a map or list of this document, if it is one. */
  pathOf(node: unknown): string[] | undefined {
    if (!this.#parents) {
      const parents = new Map<unknown, [object, string]>();
      const visit = (parent: object): void => {
        for (const [key, child] of Object.entries(parent)) {
          if (typeof child !== "object" || child === null || parents.has(child)) continue;
          parents.set(child, [parent, key]);
          visit(child);
        }
      };
      visit(Object(this.value));
      this.#parents = parents;
    }
    if (node === this.value) return [];
    const [parent, key] = this.#parents.get(node) ?? [];
    return key === undefined ? undefined : [...(this.pathOf(parent) ?? []), key];
  }

  #at(offset: number): Location {
    this.#lineOf ??= lineFinder(this.text);
    return { file: this.file, ...this.#lineOf(Math.min(offset, this.text.length)) };
  }

  #parseJson(): unknown {
    try {
      return JSON.parse(this.text);
    } catch {
      // JSON.parse gives no position for half of its errors.
      const jsonc = createRequire(import.meta.url)("jsonc-parser") as typeof Jsonc;
      let depth = 0;
      const fail = (offset: number, message: string): never => {
        throw new BadInput({ at: this.#at(offset), message });
      };
      const enter = (offset: number): void => void (++depth > MAX_NESTING && fail(offset, TOO_DEEP));
      const leave = (): void => void depth--;
      const onError = (code: Jsonc.ParseErrorCode, offset: number): never => {
        const cause = jsonc.printParseErrorCode(code).replace(/\B[A-Z]/g, " $&");
        const hint = offset >= this.text.trimEnd().length ? "The file ends too early." : "Check commas and quotes.";
        return fail(offset, `Invalid JSON: ${cause.toLowerCase()}. ${likelyCause(this.text, offset) ?? hint}`);
      };
      const visitor = { onObjectBegin: enter, onArrayBegin: enter, onObjectEnd: leave, onArrayEnd: leave, onError };
      jsonc.visit(this.text, visitor, { disallowComments: true });
      return fail(0, "Invalid JSON.");
    }
  }

  #parseYaml(kind: YamlKind, lastKeyWins = false): unknown {
    try {
      return loadYaml(this.text, kind, { json: lastKeyWins });
    } catch (error) {
      if (!isYamlError(error)) throw error;
      const offset = error.mark?.position ?? 0;
      const at = this.#at(offset);
      if (error.reason.startsWith("duplicated mapping key")) {
        this.duplicates.push({ at, message: "This key is repeated, which hides the earlier one. Keep one of them." });
        return this.#parseYaml(kind, true);
      }
      if (error.reason.includes("maxDepth")) throw new BadInput({ at, message: TOO_DEEP });
      if (error.reason.includes("maxTotalMergeKeys")) throw new BadInput({ at, message: TOO_MANY_ALIASES });
      const hint = error.reason.includes("single document")
        ? "Save each document as a file of its own."
        : "Check the indentation and quotes here and on the line before.";
      throw new BadInput({ at, message: `Invalid YAML: ${error.reason}. ${likelyCause(this.text, offset) ?? hint}` });
    }
  }

  #pastLimit(node: object, depth: number): PastLimit | undefined {
    if (depth >= MAX_NESTING) return { keys: [], message: TOO_DEEP };
    // Without aliases, a value takes at least one character.
    if (this.size > this.text.length + MAX_ALIASED_VALUES) return { keys: [], message: TOO_MANY_ALIASES };
    for (const key in node) {
      this.size++;
      const child = (node as Record<string, unknown>)[key];
      const found = typeof child === "object" && child !== null ? this.#pastLimit(child, depth + 1) : undefined;
      if (found) return { ...found, keys: [key, ...found.keys] };
    }
    return undefined;
  }
}
