import { createRequire } from "node:module";

const XMLNS = "http://www.w3.org/2000/xmlns/";
const MAX_XML_DEPTH = 200;
const MAX_MARKUP_LENGTH = 2 ** 20;
const PART_LENGTH = 65_536;

export interface QName {
  /** Empty for no namespace. */
  ns: string;
  name: string;
}

export interface XmlElement extends QName {
  attributes: (QName & { value: string })[];
  children: XmlElement[];
  /** Its own text, without its children's. */
  text: string;
  /** The namespace of each prefix here. */
  scope: Readonly<Record<string, unknown>>;
  /** Where its tag begins, in a text whose line ends are `\n`. */
  offset: number;
}

export class XmlError extends Error {
  constructor(
    message: string,
    readonly offset: number,
  ) {
    super(message);
  }
}

interface SaxName {
  uri: string;
  local: string;
}

/** As much of `sax`, which has no types, as is used here. */
interface SaxParser {
  position: number;
  startTagPosition: number;
  bufferCheckPosition: number;
  onattribute(attribute: { value: string }): void;
  onopentag(tag: SaxName & { attributes: Record<string, SaxName & { value: string }>; ns: XmlElement["scope"] }): void;
  onclosetag(): void;
  ontext(text: string): void;
  oncdata(text: string): void;
  ondoctype(): void;
  onerror(error: Error): void;
  write(text: string): SaxParser;
  /** Hands over the text that it has gathered. */
  flush(): void;
  close(): void;
}

const sax = createRequire(import.meta.url)("sax") as { parser(strict: boolean, options: object): SaxParser };

export const withPlainLineEnds = (text: string): string => text.replace(/\r\n?/g, "\n");

/** `sax` adds one character at a time, which costs 32 bytes each until something reads the text, as `trim` does. */
function compacted(text: string): string {
  text.trim();
  return text;
}

/** The root element. With no DOCTYPE there are no entities to expand or fetch. Throws an XmlError. */
export function parseXml(source: string): XmlElement {
  const parser = sax.parser(true, { xmlns: true, strictEntities: true });
  const fail = (message: string): never => {
    throw new XmlError(message, Math.max(0, parser.position - 1));
  };
  const open: XmlElement[] = [];
  let root: XmlElement | undefined;
  let lastProgress = 0;
  // Its own limit of 64 kB is too low for an attribute.
  parser.bufferCheckPosition = Number.POSITIVE_INFINITY;
  parser.onattribute = ({ value }) => void compacted(value);
  parser.onerror = (error) => fail(`Invalid XML: ${error.message.split("\n", 1)[0]?.replace(/\.$/, "")}.`);
  parser.ondoctype = () => fail("This XML has a DOCTYPE, which SOAP does not allow.");
  parser.onopentag = ({ uri, local, attributes, ns }) => {
    if (open.length === MAX_XML_DEPTH) fail(`This XML is nested more than ${MAX_XML_DEPTH} levels deep.`);
    if (root && open.length === 0) fail("Invalid XML: There is a second root element.");
    const element: XmlElement = {
      ns: uri,
      name: local,
      attributes: Object.values(attributes).flatMap((one) =>
        one.uri === XMLNS ? [] : { ns: one.uri, name: one.local, value: one.value },
      ),
      children: [],
      text: "",
      scope: ns,
      offset: parser.startTagPosition - 1,
    };
    lastProgress = parser.position;
    root ??= element;
    open.at(-1)?.children.push(element);
    open.push(element);
  };
  parser.onclosetag = () => void open.pop();
  parser.ontext = (text) => {
    const element = open.at(-1);
    lastProgress = parser.position;
    if (element) element.text += compacted(text);
  };
  parser.oncdata = parser.ontext;
  for (let start = 0, end = 0; start < source.length; start = end) {
    end = start + PART_LENGTH;
    if (source[end - 1] === "\r" && source[end] === "\n") end++;
    parser.write(withPlainLineEnds(source.slice(start, end))).flush();
    if (parser.position - lastProgress > MAX_MARKUP_LENGTH)
      fail(`This XML has a tag or comment of more than ${MAX_MARKUP_LENGTH} characters.`);
  }
  parser.close();
  return root ?? fail("There is no XML here.");
}

export const attributeOf = ({ attributes }: XmlElement, name: string, ns = ""): string | undefined =>
  attributes.find((one) => one.name === name && one.ns === ns)?.value;

export const isTrue = (text: string | undefined): boolean => /^\s*(true|1)\s*$/.test(text ?? "");

/** A `prefix:name` as written in this element. */
export function qnameIn({ scope }: XmlElement, written: string): QName {
  const [name = "", prefix = ""] = written.trim().split(":").reverse();
  const ns = scope[prefix];
  return { ns: typeof ns === "string" ? ns : "", name };
}
