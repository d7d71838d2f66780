import { isDeepStrictEqual } from "node:util";
import { essenceOf } from "../../../runtime/net/headers.js";
import { own } from "../../../runtime/util/json.js";
import { type Raw, record } from "../../support/source/raw.js";
import { collectFacets } from "../json-schema/facets.js";
import { isRawContent } from "../json-schema/keywords.js";
import type { Spec } from "../json-schema/spec.js";
import { byPreference, mediaKind } from "./media.js";

type Content = Readonly<Raw>;

const STRATEGIC_MERGE = "application/strategic-merge-patch+json";

const isPatch = (type: string): boolean => /-patch\+\w+$/.test(essenceOf(type));

const schemaOf = (content: Content, type: string, spec: Spec): unknown => spec.follow(content[type]).schema;

/** Kubernetes: a plain merge patch replaces each list whole, and so drops the items that it does not name. */
const strategicMerge = (content: Content): string | undefined =>
  Object.keys(content).find((type) => essenceOf(type) === STRATEGIC_MERGE);

/** Django REST Framework offers one schema as JSON, a form and multipart, and only the last can carry its files. */
function multipartForFiles(content: Content, spec: Spec): string | undefined {
  const type = byPreference(Object.keys(content)).find((one) => mediaKind(one) === "multipart");
  if (type === undefined) return undefined;
  const nodesOf = (schema: unknown): Raw[] => collectFacets([schema], spec).map(({ node }) => node);
  const isFile = (node: Raw): boolean => node.format === "binary" || node.type === "file" || isRawContent(node);
  const filesOf = (schema: unknown): unknown[] =>
    nodesOf(schema)
      .flatMap((node) => Object.values(record(node.properties)))
      .filter((field) =>
        nodesOf(field)
          .flatMap((node) => [node, ...[node.items, node.anyOf, node.oneOf].flat().flatMap(nodesOf)])
          .some(isFile),
      );
  const [usual = type] = byPreference(Object.keys(content));
  return filesOf(schemaOf(content, usual, spec)).length > 0 ? type : undefined;
}

/** Which of an operation's request types is sent, where the overrides do not say. */
export function chooseRequestType(content: Content, spec: Spec, locked?: string): string | undefined {
  const types = Object.keys(content);
  if (types.length < 2) return types[0];
  // A media type that the spec adds must not change the arguments of a tool that is in use, unless those are at fault.
  const kept = locked !== undefined && own(content, locked) ? locked : undefined;
  return strategicMerge(content) ?? multipartForFiles(content, spec) ?? kept ?? byPreference(types)[0];
}

/** The other request types that mean something else than the chosen one, and are not just another encoding of it. */
export function rivalTypes(content: Content, chosen: string, spec: Spec): string[] {
  return Object.keys(content).filter((type) => {
    if (essenceOf(type) === essenceOf(chosen)) return false;
    if (isPatch(type) && isPatch(chosen)) return true;
    const [mine, theirs] = [chosen, type].map((one) => schemaOf(content, one, spec));
    // JSON-LD, HAL and JSON:API dress the same data in fields of their own.
    const isComparable = /^(json|multipart)$/.test(mediaKind(type)) && !/\/(ld|hal|vnd\.api)\+json/.test(type);
    return isComparable && theirs !== undefined && !isDeepStrictEqual(mine, theirs);
  });
}
