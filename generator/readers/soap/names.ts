import type { Part } from "./part.js";

const XML_NAME = /^[\p{L}_][\p{L}\p{N}\p{M}_.\u00b7-]*$/u;

/** A name goes into every request as it is. */
export function checkedName(part: Part, name = part.name): string {
  if (XML_NAME.test(name)) return name;
  throw part.fault(`"${name}" is not a valid XML name.`);
}

export function namespaceOf(declaration: Part): string | undefined {
  const { root, ns } = declaration.home;
  const usual = root.attributes.find(({ name }) => name === `${declaration.kind}FormDefault`)?.value;
  const isQualified = (declaration.get("form") ?? usual) === "qualified" || root.children.includes(declaration.element);
  return (isQualified && ns) || undefined;
}
