import { isRecord, own } from "../../../runtime/util/json.js";
import { SpecFault } from "../../support/faults.js";
import { list, type Raw, record, text } from "../../support/source/raw.js";
import { append, compareText } from "../../support/util.js";
import { collectFacets, targetOf } from "./facets.js";
import type { Spec } from "./spec.js";

/** A subtype, as the nodes that make it up: its schema, and the value that selects it where that doesn't say. */
type Variant = readonly unknown[];

/** Turns OpenAPI's discriminators into plain unions, whose branches say how to choose them. */
export class Discriminators {
  #children?: Map<unknown, Raw[]>;
  #names?: Map<unknown, string>;
  readonly #pins = new Map<string, Raw>();

  constructor(private readonly spec: Spec) {}

  /** The branches of a `oneOf` or `anyOf` that lies in `node`. */
  branches(node: Raw, branches: readonly unknown[]): Variant[] {
    const property = propertyOf(node);
    if (property === undefined) return branches.map((branch) => [branch]);
    const mapped = this.#mapping(node);
    return branches.map((branch) => {
      const target = targetOf(record(branch), this.spec);
      return this.#pinned(branch, property, mapped.get(target?.node) ?? target?.pointer.slice(-1) ?? []);
    });
  }

  /** The subtypes of a parent that lists none, but that other schemas extend with `allOf`. */
  subtypes(parent: Raw): Variant[] {
    const property = propertyOf(parent);
    if (property === undefined || parent.oneOf || parent.anyOf) return [];
    const mapped = this.#mapping(parent);
    const family = new Set<unknown>([parent, ...mapped.keys()]);
    for (const member of family) for (const child of this.#childrenOf(member)) family.add(child);
    if (family.size === 1) return [];

    const allowed = this.#valuesOf(parent, property);
    return [...family]
      .map((member) => ({ member, values: mapped.get(member) ?? [this.#names?.get(member) ?? ""] }))
      .filter(({ member, values }) => {
        if (member !== parent || mapped.has(parent)) return true;
        // A parent that its own mapping or enum leaves out is abstract.
        return mapped.size === 0 && values[0] !== "" && (allowed?.includes(values[0]) ?? true);
      })
      .sort((a, b) => compareText(a.values[0] ?? "", b.values[0] ?? ""))
      .map(({ member, values }) => [member, this.#pinned(member, property, values)[1] ?? NO_PIN]);
  }

  #pinned(node: unknown, property: string, values: readonly string[]): Variant {
    const allowed = this.#valuesOf(node, property);
    const usable = values.filter((value) => value !== "" && (allowed?.some((one) => String(one) === value) ?? true));
    if (usable.length === 0 || usable.length === allowed?.length) return [node];
    const key = JSON.stringify([property, usable]);
    const pin = this.#pins.get(key) ?? { properties: { [property]: { enum: usable } }, required: [property] };
    this.#pins.set(key, pin);
    return [node, pin];
  }

  /** The narrowest list of values that the schema itself gives the property. */
  #valuesOf(node: unknown, property: string): unknown[] | undefined {
    const declared = collectFacets([node], this.spec).map((facet) => own(record(facet.node.properties), property));
    return collectFacets(declared, this.spec)
      .map((facet) => (facet.node.const === undefined ? list(facet.node.enum) : [facet.node.const]))
      .filter((values) => values.length > 0)
      .sort((a, b) => a.length - b.length)[0];
  }

  #mapping(node: Raw): Map<unknown, string[]> {
    const discriminator = record(node.discriminator);
    const mapped = new Map<unknown, string[]>();
    for (const [value, ref] of Object.entries(record(discriminator.mapping))) {
      if (typeof ref !== "string") continue;
      const target = own(this.spec.schemas, ref) ?? this.#tryTarget(discriminator, ref);
      if (target !== undefined) append(mapped, this.#definition(target), value);
    }
    return mapped;
  }

  #childrenOf(parent: unknown): Raw[] {
    if (!this.#children) {
      this.#children = new Map();
      this.#names = new Map();
      for (const [name, entry] of Object.entries(this.spec.schemas)) {
        const schema = record(this.#definition(entry));
        this.#names.set(schema, text(schema["x-discriminator-value"] ?? schema["x-ms-discriminator-value"]) ?? name);
        for (const part of list(schema.allOf)) append(this.#children, this.#definition(part), schema);
      }
    }
    return this.#children.get(parent) ?? [];
  }

  /** In a spec of many files, a named schema is often just a reference to one. */
  #definition(node: unknown): unknown {
    return isRecord(node) && typeof node.$ref === "string" ? (this.#tryTarget(node, node.$ref) ?? node) : node;
  }

  /** A stale mapping, or a fault in some other schema, must not cost this one its tools. */
  #tryTarget(holder: Raw, ref: string): unknown {
    try {
      return this.spec.target(holder, ref).node;
    } catch (error) {
      if (error instanceof SpecFault) return undefined;
      throw error;
    }
  }
}

/** A second node keeps a variant from being taken for its parent again. */
const NO_PIN: Raw = { type: "object" };

function propertyOf(node: Raw): string | undefined {
  return text(node.discriminator) ?? text(record(node.discriminator).propertyName);
}
