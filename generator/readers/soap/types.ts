import { TYPE_KEY, type XmlField } from "../../../runtime/contract/bindings/soap.js";
import { isTrue, type XmlElement } from "../../../runtime/transports/soap/xml.js";
import { cached } from "../../../runtime/util/values.js";
import { typeName } from "../../model/naming/type-names.js";
import { SpecFault } from "../../support/faults.js";
import { append, claim, defined, unlessEmpty } from "../../support/util.js";
import { addAttributes } from "./attributes.js";
import type { Definitions } from "./definitions.js";
import {
  addChoice,
  addElement,
  addText,
  type Complex,
  deeper,
  dropFields,
  type Field,
  MAX_PARTS_PER_TYPE,
  type Within,
} from "./fields.js";
import { checkedName, namespaceOf } from "./names.js";
import { XSD } from "./namespaces.js";
import type { Part } from "./part.js";
import { ANY, builtInType, restricted, simpleTypeIn, TEXT, withValues } from "./simple.js";

const PARTICLES = ["element", "sequence", "all", "choice", "group", "any"];

function occursOf(part: Part): { min: number; max: number } {
  const count = (text = "1"): number =>
    text === "unbounded" ? Number.POSITIVE_INFINITY : /^\d+$/.test(text) ? Number(text) : 1;
  return { min: count(part.get("minOccurs")), max: count(part.get("maxOccurs")) };
}

/** Reads XML Schema's complex types into a table, each when it is first needed. */
export class Types {
  readonly table = new Map<string, Complex>();
  readonly #keys = new Map<XmlElement, string>();
  readonly #taken = new Set<string>();
  readonly #pending: [Part, string][] = [];
  /** The types derived from a type, and the elements that may stand in for an element. */
  readonly #heirs = new Map<XmlElement | undefined, Part[]>();

  constructor(private readonly definitions: Definitions) {
    for (const type of definitions.all("complexType")) {
      const derivation = derivationOf(type);
      append(this.#heirs, derivation && definitions.lookUp("type", derivation, "base")?.element, type);
    }
    for (const element of definitions.all("element"))
      append(this.#heirs, definitions.lookUp("element", element, "substitutionGroup")?.element, element);
  }

  /** A top-level element, with every type below it in the table. Throws a SpecFault. */
  element(declaration: Part): Field {
    const field = this.#field(declaration, declaration, "");
    // A queue rather than recursion: chains of types are longer than any stack.
    for (let next = this.#pending.pop(); next; next = this.#pending.pop()) this.#define(...next);
    return field;
  }

  #descendants(part: Part): Part[] {
    const found = new Map([[part.element, part]]);
    for (const element of found.keys())
      for (const heir of this.#heirs.get(element) ?? []) found.set(heir.element, heir);
    return [...found.values()];
  }

  #claim(hint: string): string {
    // A type's schemas are `Name` and `NameInput`.
    return claim(this.#taken, typeName(hint).replace(/Input$/, "InputType"));
  }

  #keyOf(type: Part, hint: string): string {
    return cached(this.#keys, type.element, () => {
      const key = this.#claim(type.name || hint);
      this.#pending.push([type, key]);
      return key;
    });
  }

  #define(part: Part, key: string): void {
    const type: Complex = { fields: [], choices: [], description: part.documentation };
    type.isAbstract = isTrue(part.get("abstract"));
    this.table.set(key, type);
    const budget = { left: MAX_PARTS_PER_TYPE };
    try {
      this.#addContent(part, {
        type,
        keys: new Set([TYPE_KEY]),
        owner: key,
        isOptional: false,
        rivals: [],
        depth: 0,
        budget,
      });
      const tags = new Set<string>();
      const heirs = this.#descendants(part).filter(
        (heir) => heir.element !== part.element && !isTrue(heir.get("abstract")),
      );
      const variants = heirs.map((heir) => {
        const variant = { name: checkedName(heir), ns: heir.home.ns || undefined, type: this.#keyOf(heir, "") };
        return [claim(tags, heir.name, "_"), defined(variant)] as const;
      });
      type.variants = unlessEmpty(Object.fromEntries(variants));
    } catch (error) {
      if (!(error instanceof SpecFault)) throw error;
      type.fault = error;
    }
  }

  #addContent(part: Part, above: Within): void {
    const within = deeper(part, above);
    const { type } = within;
    const derivation = derivationOf(part);
    const hasText = part.children("simpleContent").length > 0;
    if (derivation) {
      const base = builtInType(derivation, "base") ? undefined : this.definitions.find("type", derivation, "base");
      if (base?.kind === "complexType") this.#addContent(base, within);
      else if (hasText) addText(simpleTypeIn(derivation, "base", this.definitions), 1, within);
    }
    if (derivation?.kind === "restriction") {
      // An XML Schema restriction redeclares its base's elements, but inherits the attributes and the text.
      type.choices = [];
      dropFields(within, ({ place }) => place === undefined || place === "group");
      for (const field of type.fields)
        if (field.simple && field.wire.place === "text") field.simple = restricted(field.simple, derivation);
    }
    const content = derivation ?? part;
    for (const particle of content.children(...PARTICLES)) this.#addParticle(particle, within);
    addAttributes(content, within, this.definitions);
    const isMixed = [part, ...part.children("complexContent")].some((one) => isTrue(one.get("mixed")));
    if (isMixed && !type.fields.some(({ wire }) => wire.place === "text")) addText(TEXT, 0, within);
  }

  /** Gives the keys that the particle fills. */
  #addParticle(part: Part, above: Within): string[] {
    const { min, max } = occursOf(part);
    const within = deeper(part, { ...above, isOptional: above.isOptional || min === 0 });
    // .NET describes a DataSet as `ref="xs:schema"` and an `any`.
    if (max === 0 || part.kind === "any" || part.reference("ref")?.ns === XSD) return [];
    const declaration =
      part.kind === "element" && part.get("ref") ? this.definitions.find("element", part, "ref") : part;
    const members = this.#descendants(declaration).filter((one) => !isTrue(one.get("abstract")));
    if (part.kind === "element" && members.length <= 1)
      return members.map((member) => addElement({ ...this.#field(member, part, within.owner), min, max }, within));

    const addOnce = (at: Within): string[] => {
      if (part.kind === "element")
        return addChoice(members, at, (member, option) => [addElement(this.#field(member, part, at.owner), option)]);
      const inner = (part.kind === "group" ? this.definitions.find("group", part, "ref") : part).children(...PARTICLES);
      if (part.kind !== "choice" || inner.length < 2) return inner.flatMap((child) => this.#addParticle(child, at));
      return addChoice(inner, at, (child, option) => this.#addParticle(child, option));
    };
    if (max === 1) return addOnce(within);

    // What repeats becomes a list: of its one field, or else of objects with all of them.
    const group: Complex = { fields: [], choices: [], description: "" };
    addOnce({ ...within, type: group, keys: new Set(), isOptional: false, rivals: [] });
    const [only, ...others] = group.fields;
    if (!only) return [];
    if (others.length === 0) return [addElement({ ...only, min: min * only.min, max: max * only.max }, within)];
    const key = this.#claim(`${within.owner} Item`);
    this.table.set(key, group);
    const wire: XmlField = { key: "items", place: "group", type: key };
    return [addElement({ wire, description: "", min: group.fields.some((one) => one.min > 0) ? min : 0, max }, within)];
  }

  #field(declaration: Part, use: Part, owner: string): Field {
    const name = checkedName(declaration);
    const { definitions } = this;
    // An element that stands in for another has that one's type, unless it names its own.
    const hasType = declaration.get("type") ?? declaration.children("complexType", "simpleType")[0];
    const typed = (!hasType && definitions.lookUp("element", declaration, "substitutionGroup")) || declaration;
    const builtIn = builtInType(typed, "type");
    const named = !builtIn && typed.get("type") ? definitions.find("type", typed, "type") : undefined;
    const type = named ?? typed.children("complexType", "simpleType")[0];
    const ns = namespaceOf(declaration);
    const description = use.documentation || declaration.documentation;
    const common = { description, min: 1, max: 1, nillable: isTrue(declaration.get("nillable")) };
    if (type?.kind === "complexType")
      return {
        ...common,
        wire: defined({ key: name, ns, type: this.#keyOf(type, `${owner.slice(0, 60)} ${name}`.trim()) }),
      };
    const simple = withValues(builtIn ?? (type ? simpleTypeIn(typed, "type", definitions) : ANY), declaration);
    return { ...common, simple, wire: defined({ key: name, ns, type: simple.scalar }) };
  }
}

const derivationOf = (type: Part): Part | undefined =>
  type.children("complexContent", "simpleContent")[0]?.children("extension", "restriction")[0];
