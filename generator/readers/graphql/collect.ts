import {
  type FieldNode,
  type FragmentDefinitionNode,
  type GraphQLCompositeType,
  type GraphQLSchema,
  getNamedType,
  isCompositeType,
  isTypeSubTypeOf,
  Kind,
  type SelectionSetNode,
  TypeNameMetaFieldDef,
} from "graphql";
import { groupBy } from "../../support/util.js";
import { fieldsOf, membersOf } from "./conventions.js";
import type { Selected, Selection } from "./selection.js";

/** Fragments that spread each other twice over grow without bound. Real operations stay far below this. */
export const MAX_VISITS = 100_000;

export interface Written extends Selected {
  nodes: FieldNode[];
}

/** Works out what a valid, hand-written selection set gives, with its fragments spread. */
export class Collector {
  #visits = 0;

  constructor(
    private readonly schema: GraphQLSchema,
    private readonly fragments: ReadonlyMap<string, FragmentDefinitionNode>,
  ) {}

  /** What it has collected is then not whole. */
  get isExhausted(): boolean {
    return this.#visits > MAX_VISITS;
  }

  collect(type: GraphQLCompositeType, sets: readonly SelectionSetNode[]): Selection & { common: Written[] } {
    const found = this.#fieldNodes(type, sets);
    const members = membersOf(this.schema, type).map((member) => [member, this.#fieldNodes(member, sets)] as const);
    const countOf = (nodes: typeof found, key: string): number => nodes.get(key)?.length ?? 0;
    // A member's fragment may select more inside a field that all members have.
    const isCommon = (key: string): boolean =>
      found.has(key) && members.every(([, nodes]) => countOf(nodes, key) === countOf(found, key));
    const selected = (owner: GraphQLCompositeType, nodes: typeof found, wanted: boolean): Written[] =>
      [...nodes].flatMap(([key, uses]) => {
        const name = uses[0]?.node.name.value ?? "";
        const field = name === "__typename" ? TypeNameMetaFieldDef : fieldsOf(owner)[name];
        if (!field || key === "__typename" || isCommon(key) !== wanted) return [];
        const named = getNamedType(field.type);
        const inner = uses.flatMap(({ node }) => node.selectionSet ?? []);
        const selection = isCompositeType(named) ? this.collect(named, inner) : undefined;
        return [
          { key, field, selection, optional: uses.every((use) => use.optional), nodes: uses.map(({ node }) => node) },
        ];
      });
    const own = members.map(([member, nodes]) => [member, selected(member, nodes, false)] as const);
    return {
      type,
      common: selected(type, found, true),
      members: new Map(own.filter(([, fields]) => fields.length > 0)),
      hasTypename: found.has("__typename"),
    };
  }

  /** The fields that apply to every value of a type, by their keys in the reply. */
  #fieldNodes(type: GraphQLCompositeType, sets: readonly SelectionSetNode[]) {
    const uses: { node: FieldNode; optional: boolean }[] = [];
    const visit = ({ selections }: SelectionSetNode, isConditional: boolean): void => {
      for (const node of selections) {
        if (++this.#visits > MAX_VISITS) return;
        const optional =
          isConditional || node.directives?.some(({ name }) => /^(skip|include)$/.test(name.value)) === true;
        if (node.kind === Kind.FIELD) {
          uses.push({ node, optional });
          continue;
        }
        const fragment = node.kind === Kind.INLINE_FRAGMENT ? node : this.fragments.get(node.name.value);
        const condition = this.schema.getType(fragment?.typeCondition?.name.value ?? type.name);
        if (fragment && condition && isTypeSubTypeOf(this.schema, type, condition))
          visit(fragment.selectionSet, optional);
      }
    };
    for (const set of sets) visit(set, false);
    return groupBy(uses, ({ node }) => (node.alias ?? node.name).value);
  }
}
