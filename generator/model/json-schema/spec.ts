import { dirname, resolve } from "node:path";
import { isRecord, own } from "../../../runtime/util/json.js";
import { didYouMean } from "../../../runtime/util/suggest.js";
import { cached } from "../../../runtime/util/values.js";
import { SpecFault } from "../../support/faults.js";
import { MAX_NESTING } from "../../support/limits.js";
import { BadInput, type Location } from "../../support/problems.js";
import type { Document } from "../../support/source/document.js";
import { type Raw, record, text } from "../../support/source/raw.js";
import { isFile, type Workspace } from "../../support/source/workspace.js";
import { defined } from "../../support/util.js";
import type { RawDocument } from "../http/document.js";

/** What a reference points at. */
export interface Target {
  node: unknown;
  file: string;
  pointer: readonly string[];
}

function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

function visitRecords(node: unknown, visit: (node: Raw) => void): void {
  if (typeof node !== "object" || node === null) return;
  if (isRecord(node)) visit(node);
  for (const child of Object.values(node)) visitRecords(child, visit);
}

/** The nodes that have an `$id`, also under its last segment, or an anchor, as `#name`. */
function namedNodes(root: unknown): Map<string, Raw> {
  const named = new Map<string, Raw>();
  visitRecords(root, (node) => {
    const [id, anchor] = [node.$id ?? node.$self, node.$anchor ?? node.$dynamicAnchor];
    if (typeof id === "string") named.set(id, node).set(id.slice(id.lastIndexOf("/") + 1), node);
    if (typeof anchor === "string") named.set(`#${anchor}`, node);
  });
  return named;
}

/** An OpenAPI description in one file or many. References are followed on demand, and never leave the specs folder. */
export class Spec {
  readonly root: RawDocument;
  readonly version: "2.0" | "3.0" | "3.1" | "3.2";
  readonly #documents = new Map<string, Document>();
  /** The file of each node outside the root file that can hold a reference. */
  readonly #homes = new WeakMap<object, Document>();
  readonly #targets = new Map<Document, Map<string, Target>>();
  readonly #named = new Map<Document, Map<string, Raw>>();
  /** How many references the pointer that is being walked has passed through. */
  #hops = 0;

  constructor(
    readonly document: Document,
    private readonly workspace: Workspace,
  ) {
    this.root = record(document.value);
    this.#documents.set(document.file, document);
    const key = this.root.openapi === undefined ? "swagger" : "openapi";
    const stated = text(this.root[key]) ?? "";
    const version = (["2.0", "3.0", "3.1", "3.2"] as const).find((known) => `${stated}.0.`.startsWith(`${known}.`));
    if (!version) {
      const message = `Version "${stated}" is not supported. Reach reads Swagger 2.0 and OpenAPI 3.0, 3.1 and 3.2.`;
      throw new BadInput({ at: document.locate([key]), message });
    }
    this.version = version;
  }

  /** How many values its files have had so far. */
  get size(): number {
    return [...this.#documents.values()].reduce((sum, document) => sum + document.size, 0);
  }

  locate(node: unknown, ...keys: PropertyKey[]): Location {
    for (const document of this.#documents.values()) {
      const path = document.pathOf(node);
      if (path) return document.locate([...path, ...keys]);
    }
    return { file: this.document.file };
  }

  fault(message: string, node: unknown, ...keys: PropertyKey[]): SpecFault {
    return new SpecFault(message, () => this.locate(node, ...keys));
  }

  /** A path item, operation, parameter or the like, with references followed. Keys beside a reference win. */
  follow(value: unknown): Raw {
    let node = record(value);
    let beside: Raw | undefined;
    for (let hops = 0; typeof node.$ref === "string"; hops++) {
      if (hops === MAX_NESTING)
        throw this.fault("This reference leads back to itself. Point it at a definition.", node, "$ref");
      if (Object.keys(node).length > 1) beside = { ...node, ...beside, $ref: undefined };
      node = record(this.target(node, node.$ref).node);
    }
    return beside ? defined({ ...node, ...beside }) : node;
  }

  /** Resolves `ref` as written in `holder`. Throws a SpecFault. */
  target(holder: Raw, ref: string): Target {
    const home = this.#homes.get(holder) ?? this.document;
    return this.#targets.get(home)?.get(ref) ?? this.#find(holder, ref, home);
  }

  #find(holder: Raw, ref: string, home: Document): Target {
    const hash = ref.includes("#") ? ref.indexOf("#") : ref.length;
    const [address, fragment] = [ref.slice(0, hash), decode(ref.slice(hash + 1))];
    const fail = (cause: string): never => {
      throw this.fault(`The reference "${ref}" ${cause}`, holder, "$ref");
    };
    const [document, base] = address === "" ? [home, home.value] : this.#open(home, address, fail);
    const pointer = fragment
      .split("/")
      .slice(fragment.startsWith("/") || fragment === "" ? 1 : 0)
      .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
    const found = this.#walk(base, pointer);
    if (found.missing === undefined) {
      const target = {
        node: found.node,
        file: document.file,
        pointer: pointer.length > 0 ? pointer : (document.pathOf(base) ?? []),
      };
      cached(this.#targets, home, () => new Map<string, Target>()).set(ref, target);
      return target;
    }
    // JSON Schema also lets a fragment name an anchor, or start at the schema that encloses it.
    const anchored = this.#namedIn(document).get(`#${fragment}`);
    const enclosed = this.#ancestors(holder, home).map((scope) => this.#walk(scope, pointer));
    const node = anchored ?? enclosed.find((step) => address === "" && step.missing === undefined)?.node;
    if (node !== undefined) return { node, file: document.file, pointer };
    const suggestion =
      didYouMean(found.missing, Object.keys(record(found.node))) || " Define it, or correct the reference.";
    return fail(`points at nothing: "${found.missing}" is missing.${suggestion}`);
  }

  /** What a `$recursiveRef` means: the nearest enclosing schema with a `$recursiveAnchor`. */
  recursiveTarget(holder: Raw): Target | undefined {
    const home = this.#homes.get(holder) ?? this.document;
    const node = this.#ancestors(holder, home).find((scope) => record(scope).$recursiveAnchor === true);
    return node === undefined ? undefined : { node, file: home.file, pointer: home.pathOf(node) ?? [] };
  }

  /** The named schemas of the root file. */
  get schemas(): Raw {
    return this.follow(this.version === "2.0" ? this.root.definitions : record(this.root.components).schemas);
  }

  #ancestors(node: Raw, document: Document): unknown[] {
    const path = document.pathOf(node) ?? [];
    return path.map((_, index) => this.#walk(document.value, path.slice(0, path.length - index)).node);
  }

  #walk(base: unknown, pointer: readonly string[]): { node: unknown; missing?: string } {
    let node = base;
    for (const step of pointer) {
      let next = typeof node === "object" && node !== null ? own(node as Raw, step) : undefined;
      // A pointer may pass through another reference, though not through itself.
      if (next === undefined && typeof record(node).$ref === "string" && this.#hops < 3) {
        this.#hops++;
        try {
          next = own(this.follow(node), step);
        } finally {
          this.#hops--;
        }
      }
      if (next === undefined) return { node, missing: step };
      node = next;
    }
    return { node };
  }

  #open(home: Document, address: string, fail: (cause: string) => never): [Document, unknown] {
    const isRemote = /^([a-z][a-z0-9+.-]+:|\/\/)/i.test(address);
    const file = resolve(dirname(home.file), decode(address).replaceAll("\\", "/"));
    if (!isRemote && this.workspace.contains(file) && isFile(file)) {
      const document = this.#load(file);
      return [document, document.value];
    }
    const identified = this.#namedIn(home).get(address) ?? own(this.schemas, address);
    if (identified) return [home, identified];
    if (isRemote)
      return fail("is remote, and Reach fetches nothing. Save that file in the specs folder and refer to it by path.");
    if (!this.workspace.contains(file)) return fail("leaves the specs folder. Move that file inside it.");
    return fail("names a file that does not exist. Check the path, which is relative to this file.");
  }

  #load(file: string): Document {
    let document = this.#documents.get(file);
    if (document) return document;
    document = this.workspace.document(file);
    this.#documents.set(file, document);
    visitRecords(document.value, (node) => {
      if (node.$ref ?? node.$dynamicRef ?? node.$recursiveRef ?? node.propertyName) this.#homes.set(node, document);
    });
    return document;
  }

  #namedIn(document: Document): Map<string, Raw> {
    return cached(this.#named, document, () => namedNodes(document.value));
  }
}
