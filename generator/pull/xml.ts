import { attributeOf, parseXml, type XmlElement, XmlError } from "../../runtime/transports/soap/xml.js";
import { WSDL, XSD } from "../readers/soap/namespaces.js";

export const XML_FILE = /\.(wsdl|xsd)$/i;

function rootOf(content: Buffer): XmlElement | undefined {
  const text = new TextDecoder().decode(content);
  try {
    return /^\s*</.test(text) ? parseXml(text) : undefined;
  } catch (error) {
    if (error instanceof XmlError) return undefined;
    throw error;
  }
}

/** The extension for a WSDL or an XML schema. Undefined for anything else. */
export function xmlExtension(content: Buffer): string | undefined {
  const ns = rootOf(content)?.ns;
  return ns === WSDL ? "wsdl" : ns === XSD ? "xsd" : undefined;
}

/** The files that a WSDL or a schema imports or includes, as written. */
export function importsOf(content: Buffer): string[] {
  const inside = ({ children }: XmlElement): string[] =>
    children.flatMap((child) => {
      if (child.name === "types" || child.name === "schema") return inside(child);
      if (child.name !== "import" && child.name !== "include") return [];
      return (attributeOf(child, "schemaLocation") ?? attributeOf(child, "location"))?.trim() || [];
    });
  const root = rootOf(content);
  return root ? inside(root) : [];
}

/** Points imports elsewhere. The targets are ASCII, so every other byte stays as it is. */
export function withImports(content: Buffer, targets: ReadonlyMap<string, string>): Buffer {
  const location = /([<:](?:import|include)\s[^<>]*?\b(?:schemaL|l)ocation\s*=\s*)("[^"<]*"|'[^'<]*')/g;
  const text = content.toString("latin1").replace(location, (whole, lead, quoted: string) => {
    const address = Buffer.from(quoted.slice(1, -1), "latin1").toString().trim().replaceAll("&amp;", "&");
    const target = targets.get(address);
    return target === undefined ? whole : `${lead}"${target.replaceAll("&", "&amp;")}"`;
  });
  return Buffer.from(text, "latin1");
}
