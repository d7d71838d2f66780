import { dirname, resolve } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import {
  attributeOf,
  parseXml,
  type QName,
  withPlainLineEnds,
  XmlError,
} from "../../../runtime/transports/soap/xml.js";
import { lineFinder } from "../../../runtime/util/files/positions.js";
import { cached } from "../../../runtime/util/values.js";
import { attempt, BadInput, type Location } from "../../support/problems.js";
import { likelyCause } from "../../support/source/causes.js";
import { isFile, topOf, type Workspace } from "../../support/source/workspace.js";
import { append } from "../../support/util.js";
import { WSDL } from "./namespaces.js";
import { Part } from "./part.js";

const idOf = (kind: string, { ns, name }: QName): string =>
  `${kind.replace(/^(simple|complex)Type$/, "type")} ${ns} ${name}`;

/** All that a WSDL and the files that it imports define. Imports never leave the specs folder. Throws BadInput. */
export class Definitions {
  readonly root: Part;
  readonly #parts = new Map<string, Part>();
  readonly #byKind = new Map<string, Part[]>();
  readonly #files = new Map<string, Part>();
  readonly #entered = new Set<string>();
  readonly #pending: Part[] = [];
  /** The imports that lead to no file here, by namespace. */
  readonly #missing = new Map<string, string>();

  constructor(
    private readonly file: string,
    private readonly workspace: Workspace,
  ) {
    this.root = this.#parse(file);
    if (this.root.kind !== "definitions" || this.root.element.ns !== WSDL) {
      const cause = likelyCause(workspace.text(file), 0) ?? "Its root must be <definitions>.";
      throw new BadInput({ at: this.root.locate(), message: `This is no WSDL 1.1 file. ${cause}` });
    }
    this.#enter(file, "");
    for (const part of this.#pending) this.#collect(part);
  }

  all(kind: string): readonly Part[] {
    return this.#byKind.get(kind) ?? [];
  }

  lookUp(kind: string, from: Part, attribute: string): Part | undefined {
    const name = from.reference(attribute);
    // A schema without a namespace takes that of the one that includes it.
    return (
      name &&
      (this.#parts.get(idOf(kind, name)) ?? this.#parts.get(idOf(kind, { ...name, ns: name.ns || from.home.ns })))
    );
  }

  /** Throws a SpecFault. */
  find(kind: string, from: Part, attribute: string): Part {
    const found = this.lookUp(kind, from, attribute);
    if (found) return found;
    const missing = this.#missing.get(from.reference(attribute)?.ns ?? "");
    const advice = missing
      ? `Reach fetches nothing: save "${missing}" beside this file.`
      : "Define it, or correct the name and its prefix.";
    throw from.fault(`The ${kind} "${from.get(attribute) ?? ""}" is not defined. ${advice}`);
  }

  #parse(file: string): Part {
    return cached(this.#files, file, () => {
      const text = withPlainLineEnds(this.workspace.text(file));
      const lineOf = lineFinder(text);
      const locate = (offset: number): Location => ({ file, ...lineOf(offset) });
      try {
        const root = parseXml(text);
        return new Part(root, { root, ns: attributeOf(root, "targetNamespace") ?? "", locate });
      } catch (error) {
        if (!(error instanceof XmlError)) throw error;
        const message = `${error.message} ${likelyCause(text, error.offset) ?? ""}`.trim();
        throw new BadInput({ at: locate(error.offset), message });
      }
    });
  }

  #enter(file: string, inherited: string): void {
    const { element, home } = this.#parse(file);
    const ns = home.ns || inherited;
    if (!this.#entered.has(`${ns} ${file}`)) this.#pending.push(new Part(element, { ...home, ns }));
    this.#entered.add(`${ns} ${file}`);
  }

  #collect(top: Part): void {
    for (const element of top.element.children) {
      const part = new Part(element, top.home);
      if (element.ns !== top.element.ns) continue;
      if (part.kind === "redefine" || part.kind === "override")
        throw new BadInput({ at: part.locate(), message: `<${part.kind}> is not supported. Merge the two schemas.` });
      if (part.kind === "import" || part.kind === "include") this.#import(part);
      for (const schema of part.kind === "types" ? part.children("schema") : []) {
        const home = { ...top.home, root: schema.element, ns: schema.get("targetNamespace") ?? "" };
        this.#pending.push(new Part(schema.element, home));
      }
      const id = idOf(part.kind, { ns: top.home.ns, name: part.name });
      if (part.name === "" || this.#parts.has(id)) continue;
      this.#parts.set(id, part);
      append(this.#byKind, part.kind, part);
    }
  }

  #import(part: Part): void {
    const { workspace } = this;
    const address = part.get("schemaLocation") ?? part.get("location");
    const ns = part.kind === "include" ? part.home.ns : (part.get("namespace") ?? "");
    const inherited = part.kind === "include" ? ns : "";
    const folder = dirname(part.locate().file);
    const path = percentDecode(address ?? "").replaceAll("\\", "/");
    const named = resolve(folder, path);
    if (workspace.contains(named) && isFile(named)) return void this.#enter(named, inherited);

    // A file that was saved from `service?xsd=1` can only be known by its namespace.
    const isNear = (file: string): boolean =>
      dirname(file) === folder || topOf(workspace, file) === topOf(workspace, this.file);
    const isMeant = (file: string): boolean => {
      const saved = attempt([], () => this.#parse(file));
      return saved?.element.ns === part.element.ns && saved.home.ns === ns && saved.children("service").length === 0;
    };
    const saved = workspace.files.filter(
      (file) => /\.(xsd|wsdl|xml)$/i.test(file) && isNear(file) && workspace.contains(file) && isMeant(file),
    );
    if (address !== undefined) this.#missing.set(ns, address);
    for (const file of saved) this.#enter(file, inherited);
  }
}
