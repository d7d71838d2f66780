import {
  brokenChoice,
  TYPE_KEY,
  type XmlField,
  type XmlType,
  type XmlTypes,
  XSI,
} from "../../contract/bindings/soap.js";
import { own, setOwn } from "../../util/json.js";
import { integerOrText } from "../../util/numbers.js";
import { cached } from "../../util/values.js";
import { attributeOf, isTrue, qnameIn, type XmlElement } from "./xml.js";

type Fields = Record<string, unknown>;

const UNTYPED: XmlType = { fields: [] };

/** A text that its type cannot hold stays text. */
function scalarOf(text: string, type: string): unknown {
  if (type === "string" || type === "any") return text;
  const word = text.trim();
  if (type === "integer" && /^[+-]?\d{1,1000}$/.test(word)) return integerOrText(BigInt(word));
  if (type === "number" && /^[+-]?[\d.]/.test(word) && Number.isFinite(Number(word))) return Number(word);
  if (type === "boolean" && /^(true|false|0|1)$/.test(word)) return isTrue(word);
  return type === "bytes" ? word.replace(/\s+/g, "") : word;
}

const indexes = new WeakMap<XmlType, Map<string, XmlField[]>>();

/** Reads elements by their declared types. What a type does not declare is kept too. */
export class Reader {
  constructor(private readonly types: XmlTypes) {}

  value(element: XmlElement, typeKey: string): unknown {
    if (isTrue(attributeOf(element, "nil", XSI))) return null;
    const declared = own(this.types, typeKey);
    const attributes = element.attributes.filter(({ ns }) => ns !== XSI);
    if (!declared && element.children.length === 0 && (typeKey !== "any" || attributes.length === 0))
      return scalarOf(element.text, typeKey);

    const stated = qnameIn(element, attributeOf(element, "type", XSI) ?? "");
    const named = Object.entries(declared?.variants ?? {}).filter(([, { name }]) => name === stated.name);
    const [tag, variant] = named.find(([, { ns = "" }]) => ns === stated.ns) ?? named[0] ?? [];
    const type = (variant && own(this.types, variant.type)) ?? declared ?? UNTYPED;
    const fields: Fields = { ...(tag && { [TYPE_KEY]: tag }), ...this.children(element.children, type) };
    for (const { name, ns, value } of attributes) {
      const alike = type.fields.filter((one) => one.place === "attribute" && (one.name ?? one.key) === name);
      const field = alike.find((one) => (one.ns ?? "") === ns) ?? alike[0];
      const key = field?.key ?? (Object.hasOwn(fields, name) ? `@${name}` : name);
      setOwn(fields, key, scalarOf(value, field?.type ?? "any"));
    }
    const text = type.fields.find(({ place }) => place === "text");
    if (text) setOwn(fields, text.key, scalarOf(element.text, text.type));
    else if (element.text.trim() !== "") fields[Object.hasOwn(fields, "value") ? "#text" : "value"] = element.text;
    return fields;
  }

  children(elements: readonly XmlElement[], type: XmlType): Fields {
    const found = new Map<XmlField | string, XmlElement[]>();
    for (const element of elements) {
      const field = this.#fieldOf(element, type, (one) => found.has(one));
      cached(found, field ?? element.name, (): XmlElement[] => []).push(element);
    }
    const fields: Fields = {};
    const inChoices = type.choices?.flat(2) ?? [];
    // No element is an empty list, except where it means that another option was chosen.
    for (const { key, list } of type.fields) if (list && !inChoices.includes(key)) setOwn(fields, key, []);
    for (const [field, run] of found) {
      const declared: XmlField = typeof field === "string" ? { key: field, type: "any" } : field;
      const { key, type: inner, list, place } = declared;
      const group = place === "group" && own(this.types, inner);
      const values = group
        ? this.#split(run, group).map((item) => this.children(item, group))
        : run.map((element) => this.value(element, inner));
      setOwn(fields, key, list || values.length > 1 ? values : values[0]);
    }
    return fields;
  }

  /** Servers often qualify their elements wrongly, so the namespace only decides between namesakes. */
  #fieldOf({ name, ns }: XmlElement, type: XmlType, isFilled: (field: XmlField) => boolean): XmlField | undefined {
    const named = this.#byName(type).get(name) ?? [];
    if (named.length < 2) return named[0];
    const exact = named.filter((field) => (field.ns ?? "") === ns);
    const candidates = exact.length > 0 ? exact : named;
    return candidates.find((field) => field.list || !isFilled(field)) ?? candidates.at(-1);
  }

  #byName(type: XmlType): Map<string, XmlField[]> {
    return cached(indexes, type, () => {
      const index = new Map<string, XmlField[]>();
      for (const field of type.fields) {
        const inner = field.place === "group" ? this.#byName(own(this.types, field.type) ?? UNTYPED).keys() : [];
        const names = field.place === undefined ? [field.name ?? field.key] : inner;
        for (const name of names) cached(index, name, (): XmlField[] => []).push(field);
      }
      return index;
    });
  }

  /** The items of a repeated group. An element that cannot follow the last one begins the next. */
  #split(run: readonly XmlElement[], group: XmlType): XmlElement[][] {
    const items: XmlElement[][] = [];
    const seen = new Set<XmlField>();
    let last = Number.POSITIVE_INFINITY;
    for (const element of run) {
      const field = this.#fieldOf(element, group, (one) => seen.has(one)) as XmlField;
      const position = group.fields.indexOf(field);
      const keys = [...seen, field].map(({ key }) => key);
      if (position < last || (position === last && !field.list) || brokenChoice(group, keys)) {
        items.push([]);
        seen.clear();
      }
      items.at(-1)?.push(element);
      seen.add(field);
      last = position;
    }
    return items;
  }
}
