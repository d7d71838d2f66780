import {
  brokenChoice,
  TYPE_KEY,
  XML,
  type XmlField,
  type XmlType,
  type XmlTypes,
  XSI,
} from "../../contract/bindings/soap.js";
import { Refusal } from "../../contract/transport.js";
import { hasMembers, isRecord, Numeral, own } from "../../util/json.js";
import { formatPath, type Step } from "../../util/path.js";
import { listOf } from "../../util/text.js";
import { cached } from "../../util/values.js";

export const XML_DECLARATION = '<?xml version="1.0" encoding="utf-8"?>';

const NOT_XML = /[^\t\n\r\u0020-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/u;
const ENTITIES: Readonly<Record<string, string>> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

// A parser would turn a bare carriage return into a line feed, and in an attribute any white space into a space.
const escaped = (text: string, special: RegExp): string =>
  text.replace(special, (character) => ENTITIES[character] ?? `&#${character.charCodeAt(0)};`);
const inText = (text: string): string => escaped(text, /[&<>\r]/g);
const quoted = (text: string): string => `"${escaped(text, /[&<>"\t\n\r]/g)}"`;

const declarations = (namespaces: Iterable<readonly [prefix: string, ns: string]>): string =>
  [...namespaces].map(([prefix, ns]) => ` xmlns${prefix && `:${prefix}`}=${quoted(ns)}`).join("");

function refuse(path: readonly Step[], message: string): never {
  throw new Refusal("invalid_arguments", `${formatPath(path) || "The request"} ${message}`);
}

/** XML Schema's decimals have no exponent. */
function withoutExponent(value: number): string {
  const [, sign, digit, fraction = "", power] = /^(-?)(\d)(?:\.(\d+))?e([+-]\d+)$/.exec(String(value)) ?? [];
  if (power === undefined) return String(value);
  const digits = `${digit}${fraction}`;
  const exponent = Number(power);
  return sign + (exponent < 0 ? `0.${"0".repeat(-exponent - 1)}${digits}` : digits.padEnd(exponent + 1, "0"));
}

function scalarText(value: unknown, type: string, path: readonly Step[]): string {
  if (value === null || hasMembers(value)) refuse(path, "must be a single value.");
  if (value instanceof Numeral && /e/i.test(String(value))) return scalarText(Number(String(value)), type, path);
  const text = typeof value === "number" && type !== "number" ? withoutExponent(value) : String(value);
  return NOT_XML.test(text) ? refuse(path, "holds a control character, which XML cannot carry.") : text;
}

/** Writes elements in their schema's order, whatever the order of the arguments. */
export class XmlWriter {
  readonly #prefixes = new Map<string, string>();

  constructor(private readonly types: XmlTypes) {}

  /** The declarations of the prefixes that were made up so far, for the root element. */
  get namespaces(): string {
    return declarations([...this.#prefixes].map(([ns, prefix]) => [prefix, ns]));
  }

  #named(name: string, ns: string | undefined): string {
    if (ns === undefined) return name;
    const make = (): string => (ns === XSI ? "xsi" : `n${this.#prefixes.size + 1}`);
    return `${ns === XML ? "xml" : cached(this.#prefixes, ns, make)}:${name}`;
  }

  content(type: XmlType, value: unknown, path: readonly Step[]): { attributes: string; inner: string } {
    if (!isRecord(value)) return refuse(path, "must be an object.");
    const keys = Object.keys(value).filter((key) => key !== TYPE_KEY && value[key] !== undefined);
    const stray = keys.find((key) => !type.fields.some((field) => field.key === key));
    if (stray !== undefined) refuse([...path, stray], "is not a field of this type.");
    const clash = brokenChoice(
      type,
      keys.filter((key) => [value[key]].flat().length > 0),
    );
    if (clash) refuse(path, `takes only one of ${listOf(clash, "and")}.`);

    let [attributes, inner] = ["", ""];
    for (const field of type.fields) {
      const member = own(value, field.key);
      if (member === undefined) continue;
      const at = [...path, field.key];
      if (field.place === "attribute")
        attributes += ` ${this.#named(field.name ?? field.key, field.ns)}=${quoted(scalarText(member, field.type, at))}`;
      else if (field.place === "text") inner += inText(scalarText(member, field.type, at));
      else if (!field.list || !Array.isArray(member)) inner += this.element(field, member, at);
      else for (const [index, item] of member.entries()) inner += this.element(field, item, [...at, index]);
    }
    return { attributes, inner };
  }

  element(field: XmlField, value: unknown, path: readonly Step[]): string {
    const declared = own(this.types, field.type);
    if (declared && field.place === "group") return this.content(declared, value, path).inner;
    const tag = this.#named(field.name ?? field.key, field.ns);
    const open = tag + declarations(Object.entries(field.xmlns ?? {}));
    if (value === null) return `<${open} ${this.#named("nil", XSI)}="true"/>`;
    const { item } = field;
    if (item) {
      if (!Array.isArray(value)) refuse(path, "must be a list.");
      return `<${open}>${value.map((one, index) => this.element(item, one, [...path, index])).join("")}</${tag}>`;
    }
    if (!declared) return `<${open}>${inText(scalarText(value, field.type, path))}</${tag}>`;
    const variant = isRecord(value) ? own(declared.variants, String(value[TYPE_KEY] ?? "")) : undefined;
    const typed = variant ? ` ${this.#named("type", XSI)}=${quoted(this.#named(variant.name, variant.ns))}` : "";
    const { attributes, inner } = this.content((variant && own(this.types, variant.type)) ?? declared, value, path);
    return `<${open}${typed}${attributes}>${inner}</${tag}>`;
  }
}

/** A whole document. `path` is the caller's place for the value. Throws a Refusal. */
export function encodeXml(root: XmlField, types: XmlTypes, value: unknown, path: readonly Step[]): string {
  const writer = new XmlWriter(types);
  const element = writer.element(root, value, path);
  const endOfName = element.search(/[ />]/);
  return XML_DECLARATION + element.slice(0, endOfName) + writer.namespaces + element.slice(endOfName);
}
