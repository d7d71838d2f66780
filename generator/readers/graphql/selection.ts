import {
  type GraphQLCompositeType,
  type GraphQLNamedType,
  type GraphQLObjectType,
  type GraphQLSchema,
  getNamedType,
  isAbstractType,
  isCompositeType,
  isInterfaceType,
  isLeafType,
} from "graphql";
import { formatPath, type Step } from "../../../runtime/util/path.js";
import { cached } from "../../../runtime/util/values.js";
import { groupBy } from "../../support/util.js";
import {
  type Field,
  fieldsOf,
  isConnection,
  isSelectable,
  isWrapper,
  listSteps,
  membersOf,
  sizeArgument,
  typeAt,
} from "./conventions.js";
import { type Breadth, byRank, defaultPlan, mergePlans, type SelectionPlan, selectionPlan } from "./selection-plan.js";

/** How many items a connection inside a result gives. */
const NESTED_PAGE_SIZE = 50;
/** Past this many members, each gets only a summary. */
const MOST_FULL_MEMBERS = 4;
/** Past this many, as with `Node`, fragments for an interface would cost more than they tell. */
const MOST_IMPLEMENTATIONS = 12;

export interface Selected {
  /** Its key in the result. */
  key: string;
  field: Field;
  selection?: Selection;
  /** Its key in the reply, where two fragments give one name different types. */
  alias?: string;
  /** A directive may leave it out. */
  optional?: boolean;
}

export interface Selection {
  type: GraphQLCompositeType;
  common: Selected[];
  /** What is selected of each member of a union or an interface, beyond that. */
  members: Map<GraphQLObjectType, Selected[]>;
  hasTypename: boolean;
  /** Set where it is a type's default, which many tools share. */
  shared?: Exclude<Breadth, "result">;
}

/** Turns plans into selections. What a type does not have is left out. */
export class Selector {
  readonly #defaults = new Map<string, Selection>();

  constructor(private readonly schema: GraphQLSchema) {}

  select(type: GraphQLNamedType, wanted: SelectionPlan): Selection | undefined {
    if (!isCompositeType(type)) return undefined;
    const isThing = !isAbstractType(type) && !isWrapper(type) && !isConnection(type);
    const breadth = wanted.breadth === "result" && isThing ? "fields" : wanted.breadth;
    if (!breadth || wanted.fields.size > 0 || wanted.members) return this.#build(type, { ...wanted, breadth });
    return cached(this.#defaults, `${type.name} ${breadth}`, () => ({
      ...this.#build(type, selectionPlan(breadth)),
      shared: breadth === "result" ? undefined : breadth,
    }));
  }

  #build(type: GraphQLCompositeType, wanted: SelectionPlan): Selection {
    const all = membersOf(this.schema, type);
    // A member may narrow a field's type, and have more inside it.
    const isUniform = ({ name, type: fieldType }: Field): boolean =>
      isLeafType(getNamedType(fieldType)) || all.every((member) => typeAt(member, name) === getNamedType(fieldType));
    const common = this.#fields(type, wanted, isUniform);

    const isCrowd = isInterfaceType(type) && all.length > MOST_IMPLEMENTATIONS;
    const narrowed = wanted.breadth && all.length > MOST_FULL_MEMBERS ? "summary" : wanted.breadth;
    const isOwn = (field: Field): boolean => !common.some(({ key }) => key === field.name);
    const members = all.map((member) => {
      const breadth = wanted.members?.includes(member.name) ? "result" : isCrowd ? undefined : narrowed;
      return [member, this.#fields(member, { ...wanted, breadth }, isOwn)] as const;
    });
    aliasClashes(members);
    return {
      type,
      common,
      members: new Map(members.filter(([, fields]) => fields.length > 0)),
      hasTypename: isAbstractType(type) || common.length === 0 || wanted.fields.has("__typename"),
    };
  }

  #fields(type: GraphQLCompositeType, wanted: SelectionPlan, accept: (field: Field) => boolean): Selected[] {
    const { fields } = mergePlans(wanted, wanted.breadth && defaultPlan(this.schema, type, wanted.breadth));
    return [...fields]
      .flatMap(([key, inner]) => {
        const field = fieldsOf(type)[key];
        if (!field || !isSelectable(field) || !accept(field)) return [];
        const named = getNamedType(field.type);
        const more = isConnection(named)
          ? selectionPlan(undefined, { pageInfo: selectionPlan(undefined, { hasNextPage: selectionPlan() }) })
          : undefined;
        return [{ key, field, selection: this.select(named, mergePlans(inner, more)) }];
      })
      .sort((a, b) => byRank(a.field, b.field));
  }
}

/** GraphQL refuses one key with two shapes, even in fragments that can never meet. */
function aliasClashes(members: readonly (readonly [GraphQLObjectType, Selected[]])[]): void {
  const all = members.flatMap(([member, fields]) => fields.map((one) => ({ member, one })));
  for (const namesakes of groupBy(all, ({ one }) => one.key).values()) {
    if (namesakes.length === 1) continue;
    const shapes = new Set(namesakes.map(({ one }) => `${one.field.type} ${printSelection(one.selection)}`));
    if (shapes.size > 1) for (const { member, one } of namesakes) one.alias = `${one.key}__${member.name}`;
  }
}

/** Gives the name of a fragment that stands for a shared selection. */
type Spread = (shared: Selection) => string;

function printField({ key, alias, field, selection }: Selected, spread: Spread | undefined): string {
  const size = sizeArgument(field);
  const needsSize =
    size && size.defaultValue === undefined && (isConnection(selection?.type) || String(size.type).endsWith("!"));
  return `${alias ? `${alias}: ` : ""}${key}${needsSize ? `(first: ${NESTED_PAGE_SIZE})` : ""}${printSelection(selection, spread)}`;
}

/** A selection set on one line, after a space. */
export function printSelection(selection: Selection | undefined, spread?: Spread): string {
  if (!selection) return "";
  if (selection.shared && spread) return ` { ...${spread(selection)} }`;
  const print = (fields: readonly Selected[]): string[] => fields.map((one) => printField(one, spread));
  const fragments = [...selection.members].map(
    ([type, fields]) => `... on ${type.name} { ${print(fields).join(" ")} }`,
  );
  return ` { ${[...(selection.hasTypename ? ["__typename"] : []), ...print(selection.common), ...fragments].join(" ")} }`;
}

/** Each field of a selection that has an alias or fields of its own, with its path. */
export function* eachSelected(selection: Selection | undefined, above: readonly Step[]): Generator<[string, Selected]> {
  for (const one of [...(selection?.common ?? []), ...[...(selection?.members.values() ?? [])].flat()]) {
    if (one.selection || one.alias) yield [formatPath([...above, one.key]), one];
    if (one.selection) yield* eachSelected(one.selection, [...above, one.key, ...listSteps(one.field.type)]);
  }
}
