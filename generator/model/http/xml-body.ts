import type { HttpBody } from "../../../runtime/contract/bindings/http.js";
import type { XmlField, XmlType } from "../../../runtime/contract/bindings/soap.js";
import { essenceOf } from "../../../runtime/net/headers.js";
import { isRecord } from "../../../runtime/util/json.js";
import { flag, list, type Raw, record, text } from "../../support/source/raw.js";
import { append, claim, defined } from "../../support/util.js";
import { collectFacets, targetOf } from "../json-schema/facets.js";
import type { Spec } from "../json-schema/spec.js";

const XML_NAME = /^[\p{L}_][\p{L}\p{N}._-]*(?::[\p{L}_][\p{L}\p{N}._-]*)?$/u;
const MAX_LIST_DEPTH = 8;

export const isXmlType = (type: string): boolean => /[/+]xml$/.test(essenceOf(type));

/** Turns schemas and their `xml` objects into what the XML writer takes. */
class XmlMapping {
  readonly types: Record<string, XmlType> = {};
  /** False once a part is met that has no form in XML. */
  isWritable = true;
  readonly #names = new Map<Raw, string>();
  readonly #taken = new Set(["string"]);
  readonly #pending: [name: string, nodes: Raw[]][] = [];

  constructor(private readonly spec: Spec) {}

  root(schema: unknown): XmlField | undefined {
    const nodes = this.#nodesOf([schema]);
    const component = nodes.map((node) => targetOf(node, this.spec)?.pointer.at(-1)).find(Boolean);
    const name = text(xmlOf(nodes).name) ?? component;
    if (name === undefined) return undefined;
    const root = this.#field(name, [schema], 1);
    // A queue rather than recursion: chains of references are longer than any stack.
    for (const [type, parts] of this.#pending) this.types[type] = { fields: this.#fieldsOf(parts) };
    return root.type === "string" && !root.item ? undefined : root;
  }

  /** With the branches of its unions, since a value is written by the keys that it has. */
  #nodesOf(schemas: readonly unknown[]): Raw[] {
    const nodesOf = (parts: readonly unknown[]): Raw[] => collectFacets(parts, this.spec).map(({ node }) => node);
    const nodes = new Set(nodesOf(schemas));
    for (const node of nodes)
      for (const branch of nodesOf([...list(node.oneOf), ...list(node.anyOf)])) nodes.add(branch);
    return [...nodes];
  }

  #fieldsOf(nodes: readonly Raw[]): XmlField[] {
    const declared = new Map<string, unknown[]>();
    // Inherited fields come first, as in an XML Schema's extension.
    const ordered = [...nodes.filter((node) => !node.allOf), ...nodes.filter((node) => node.allOf).reverse()];
    for (const node of ordered)
      for (const [key, schema] of Object.entries(record(node.properties))) append(declared, key, schema);
    return [...declared].map(([key, schemas]) => this.#field(key, schemas, 0));
  }

  /** A list at a `depth` above 0 is the root or an item, and so needs an element of its own. */
  #field(key: string, schemas: readonly unknown[], depth: number): XmlField {
    const nodes = this.#nodesOf(schemas);
    const xml = xmlOf(nodes);
    const [local, prefix, namespace] = [text(xml.name) ?? key, text(xml.prefix), text(xml.namespace)];
    const name = prefix ? `${prefix}:${local}` : local;
    const isAttribute = flag(xml.attribute) || xml.nodeType === "attribute";
    const isText = xml.nodeType === "text" || xml.nodeType === "cdata" || flag(xml["x-ms-text"]);
    if (!isText && !XML_NAME.test(name)) this.isWritable = false;
    // The writer makes up a prefix for an attribute, which no default namespace reaches.
    const field: Omit<XmlField, "type"> =
      isAttribute && namespace
        ? { key, name: local, ns: namespace }
        : defined({
            key,
            name: name === key ? undefined : name,
            xmlns: namespace ? { [prefix ?? ""]: namespace } : undefined,
          });

    const items = nodes.map((node) => node.items).filter(isRecord);
    if (items.length > 0 && depth < MAX_LIST_DEPTH) {
      const isWrapped = depth > 0 || flag(xml.wrapped) || xml.nodeType === "element";
      const item = this.#field(isWrapped ? local : key, items, depth + 1);
      return isWrapped ? { ...field, type: "string", item } : { ...item, list: true };
    }
    if (isAttribute || isText) return { ...field, type: "string", place: isText ? "text" : "attribute" };
    return { ...field, type: this.#typeOf(nodes, local) };
  }

  #typeOf(nodes: Raw[], hint: string): string {
    const identity = nodes.find((node) => node.properties ?? node.oneOf ?? node.anyOf ?? list(node.allOf)[1]);
    if (!identity || !nodes.some((node) => isRecord(node.properties))) return "string";
    let name = this.#names.get(identity);
    if (name === undefined) {
      name = claim(this.#taken, hint.replace(/^_+/, "") || "type");
      this.#names.set(identity, name);
      this.#pending.push([name, nodes]);
    }
    return name;
  }
}

/** The outermost node to say a thing wins. */
const xmlOf = (nodes: readonly Raw[]): Raw => Object.assign({}, ...nodes.map((node) => record(node.xml)).reverse());

/** How a body's fields are written as XML. Undefined where it has none, or where an element would have no name. */
export function readXmlBody(schema: unknown, spec: Spec): HttpBody["xml"] {
  const mapping = new XmlMapping(spec);
  const root = mapping.root(schema);
  return root && mapping.isWritable ? { root, types: mapping.types } : undefined;
}
