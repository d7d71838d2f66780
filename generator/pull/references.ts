import { isRecord } from "../../runtime/util/json.js";
import { attempt } from "../support/problems.js";
import { Document } from "../support/source/document.js";
import { DATA_FILE } from "../support/source/kinds.js";
import { importsOf, XML_FILE } from "./xml.js";

/** What a JSON or YAML file holds, or undefined if it is neither. */
export const parseData = (name: string, content: Buffer): unknown =>
  attempt([], () => new Document(name, new TextDecoder().decode(content)).value);

/**
 * The other files that a document refers to, as written, and whether each is needed. One in an example or an
 * extension, or one that may only be a schema's name, is not.
 */
function referencesOf(document: unknown): Map<string, boolean> {
  const found = new Map<string, boolean>();
  const ids = new Set<unknown>();
  const add = (reference: unknown, isAside: boolean): void => {
    const [address = ""] = typeof reference === "string" ? reference.split("#") : [];
    if (address !== "") found.set(address, found.get(address) || (!isAside && /\/|\.(json|ya?ml)$/i.test(address)));
  };
  const visit = (node: unknown, key: string, isAside: boolean): void => {
    if (typeof node !== "object" || node === null) return;
    if (isRecord(node)) {
      add(node.$ref, isAside);
      ids.add(node.$id).add(node.$self);
      if (key === "discriminator" && isRecord(node.mapping)) {
        for (const target of Object.values(node.mapping)) if (/[/.]/.test(String(target))) add(target, true);
      }
    }
    const holdsNames = /^(properties|headers|parameters|schemas|definitions)$/.test(key);
    for (const [name, child] of Object.entries(node)) {
      visit(child, name, isAside || (!holdsNames && /^(x-|examples?$)/.test(name)));
    }
  };
  visit(document, "", false);
  return new Map([...found].filter(([address]) => !ids.has(address)));
}

/** As `referencesOf`, for a file of any format. Reading a WSDL shows whether an import was needed. */
export function referencesIn(path: string, content: Buffer): Map<string, boolean> {
  if (XML_FILE.test(path)) return new Map(importsOf(content).map((address) => [address, false]));
  return DATA_FILE.test(path) ? referencesOf(parseData(path, content)) : new Map();
}

/** Points references elsewhere in the text itself, which keeps comments, order and long numbers. */
export function withReferences(content: Buffer, targets: ReadonlyMap<string, string>): Buffer {
  if (targets.size === 0) return content;
  const text = content.toString().replace(/(\$ref["']?\s*:\s*["']?)([^\s"'#,}]+)/g, (whole, lead, address: string) => {
    const target = targets.get(address.replaceAll("\\/", "/"));
    return target === undefined ? whole : lead + target;
  });
  return Buffer.from(text);
}
