import {
  type ASTNode,
  type DefinitionNode,
  Kind,
  type NameNode,
  type TypeDefinitionNode,
  type TypeExtensionNode,
  type TypeNode,
  valueFromASTUntyped,
  visit,
} from "graphql";
import { record } from "../../support/source/raw.js";
import { isTyped } from "./sdl.js";

/** What Apollo Federation adds to a subgraph or a supergraph for its router. */
export const PLUMBING_FIELD = /^_(service|entities)$/;
const PLUMBING_TYPE = /^(_Service|_Entity|_Any|_FieldSet|(join|link|core|core|federation)__\w+)$/;

export const MAY_BE_FEDERATED = /@(\w*inaccessible|link|core|join__\w+)\b/;

/** `@link` can import the directive, or its whole specification, under another name. */
function hidingNames(definitions: readonly DefinitionNode[]): Set<string> {
  const names = new Set(["inaccessible", "federation__inaccessible"]);
  for (const definition of definitions.filter(({ kind }) => kind.startsWith("Schema"))) {
    visit(definition, {
      Directive(node) {
        const given = (node.arguments ?? []).map(({ name, value }) => [name.value, valueFromASTUntyped(value)]);
        const { url, feature, as } = record(Object.fromEntries(given));
        const linked = String(url ?? feature);
        if (typeof as !== "string") return;
        if (/\/federation\/v/.test(linked)) names.add(`${as}__inaccessible`);
        if (/\/inaccessible\/v/.test(linked)) names.add(as);
      },
      ObjectValue(node) {
        const { name, as } = record(valueFromASTUntyped(node));
        if (name === "@inaccessible" && typeof as === "string") names.add(as.replace(/^@/, ""));
      },
    });
  }
  return names;
}

/** A federated schema as its router shows it to clients: without `@inaccessible` parts, and without plumbing. */
export function publicDefinitions(definitions: readonly DefinitionNode[]): DefinitionNode[] {
  const hiding = hidingNames(definitions);
  const isMarked = (node: ASTNode): boolean =>
    "directives" in node && (node.directives ?? []).some(({ name }) => hiding.has(name.value));
  // One subgraph's mark hides a type or a field in all.
  const hidden = new Set<string>();
  for (const type of definitions.filter(isTyped)) {
    if (isMarked(type) || PLUMBING_TYPE.test(type.name.value)) hidden.add(type.name.value);
    for (const member of membersOf(type).filter(isMarked)) hidden.add(`${type.name.value}.${member.name.value}`);
  }
  const isOfHiddenType = ({ type }: { type: TypeNode }): boolean =>
    type.kind === Kind.NAMED_TYPE ? hidden.has(type.name.value) : isOfHiddenType(type);

  return definitions.flatMap((definition) => {
    if (definition.kind === Kind.DIRECTIVE_DEFINITION)
      return definition.arguments?.some(isOfHiddenType) ? [] : definition;
    if (!isTyped(definition)) return definition;
    const owner = definition.name.value;
    if (hidden.has(owner)) return [];
    const keepIf = (isPublic: boolean) => (isPublic ? undefined : null);
    const isListed = ({ name }: { name: NameNode }): boolean => !hidden.has(`${owner}.${name.value}`);
    return visit(definition, {
      FieldDefinition: (node) => keepIf(isListed(node) && !isOfHiddenType(node)),
      InputValueDefinition: (node) =>
        keepIf(!isMarked(node) && !isOfHiddenType(node) && (!definition.kind.startsWith("Input") || isListed(node))),
      EnumValueDefinition: (node) => keepIf(isListed(node)),
      // A member of a union, or an interface that a type implements.
      NamedType: ({ name }) => keepIf(!hidden.has(name.value)),
    });
  });
}

const membersOf = (type: TypeDefinitionNode | TypeExtensionNode): readonly (ASTNode & { name: NameNode })[] =>
  ("fields" in type && type.fields) || ("values" in type && type.values) || [];
