export const XSI = "http://www.w3.org/2001/XMLSchema-instance";
export const XML = "http://www.w3.org/XML/1998/namespace";

export type Scalar = "string" | "integer" | "number" | "decimal" | "boolean" | "bytes" | "any";

/** The key that says which derived type an object has. */
export const TYPE_KEY = "xsi_type";

/** One key of a JSON object, as XML. */
export interface XmlField {
  key: string;
  /** Where it is not `key`. */
  name?: string;
  /** Absent for no namespace. */
  ns?: string;
  /** Default: a child element. A `group` is a list whose items are runs of elements, with none around them. */
  place?: "attribute" | "text" | "group";
  /** A Scalar, or a key of the API's `xml_types`. */
  type: string;
  list?: true;
  /** The value is a list, and this element holds one such element for each item. */
  item?: XmlField;
  /** Where `name` has its prefix written out: the namespaces to declare here, by prefix. "" is the default one. */
  xmlns?: Readonly<Record<string, string>>;
}

export interface XmlType {
  /** In the order of the wire. */
  fields: readonly XmlField[];
  /** For each choice, the keys of each of its options. */
  choices?: readonly (readonly (readonly string[])[])[];
  /** The types that may stand in for it, by their `xsi_type`. */
  variants?: Readonly<Record<string, { name: string; ns?: string; type: string }>>;
}

export type XmlTypes = Readonly<Record<string, XmlType>>;

export interface SoapBinding {
  protocol: "soap";
  version: "1.1" | "1.2";
  action: string;
  /** This operation's own endpoint. `REACH_NAME_URL` wins over it. */
  server?: string;
  /** The elements of the request's body. */
  body: readonly XmlField[];
  /** The arguments are the fields of the body's only element, rather than its elements. */
  wrapped?: true;
  /** The keys of those fields or elements, where they differ from their argument's name. */
  renamed?: Readonly<Record<string, string>>;
  /** The key of each is an argument. */
  headers?: readonly XmlField[];
  /** The elements of the reply's body. Absent for a one-way operation. */
  reply?: readonly XmlField[];
}

/** The first choice of which these keys use more than one option. */
export function brokenChoice({ choices = [] }: XmlType, keys: readonly string[]): string[] | undefined {
  return choices
    .map((options) => ({ options, used: keys.filter((key) => options.some((option) => option.includes(key))) }))
    .find(({ options, used }) => !options.some((option) => used.every((key) => option.includes(key))))?.used;
}
