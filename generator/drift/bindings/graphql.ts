import { createRequire } from "node:module";
import type * as Graphql from "graphql";
import type { GraphqlBinding } from "../../../runtime/contract/bindings/graphql.js";
import { possibleTypes } from "../../../runtime/contract/schema/place.js";
import { own } from "../../../runtime/util/json.js";
import { groupBy, unique } from "../../support/util.js";
import { sentArguments } from "../arguments.js";
import { about, type Change, fromTo, type Unsited, wireChange } from "../change.js";
import { compareKeys } from "../keys.js";
import type { Bound, BoundPair } from "./index.js";

/** What a document asks of the server that the tool's schemas do not show. */
interface Demands {
  /** Each variable's type. */
  variables: Map<string, string>;
  /** By the path of each selected field: its arguments and directives, as written. */
  fields: Map<string, Map<string, string>>;
}

function demandsOf(document: string): Demands {
  // Loaded here, so that a check with no GraphQL drift does not pay for it.
  const { parse, print, visit } = createRequire(import.meta.url)("graphql") as typeof Graphql;
  const demands: Demands = { variables: new Map(), fields: new Map() };
  const path: string[] = [];
  const leave = (): void => void path.pop();
  visit(parse(document), {
    VariableDefinition: ({ variable, type }) => void demands.variables.set(variable.name.value, print(type)),
    FragmentDefinition: { enter: ({ name }) => void path.push(name.value), leave },
    InlineFragment: { enter: ({ typeCondition }) => void path.push(typeCondition?.name.value ?? ""), leave },
    Field: {
      enter({ alias, name, arguments: given = [], directives = [] }) {
        path.push((alias ?? name).value);
        const written = [
          ...given.map((one) => [one.name.value, print(one.value)] as const),
          ...directives.map((one) => [`@${one.name.value}`, print(one)] as const),
        ];
        demands.fields.set(path.join("."), new Map([["its name", name.value], ...written]));
      },
      leave,
    },
  });
  return demands;
}

const typesOfArgument = ({ tool, api }: Bound, name: string): readonly string[] =>
  possibleTypes(own(tool.input.properties, name) ?? {}, api.schemas).filter((type) => type !== "null");

/** For a type and each list inside it, whether it refuses null. */
const nonNulls = (type: string): boolean[] => type.split("]").map((part) => part.endsWith("!"));

/** A server checks each variable's declared type against its argument's. */
function compareVariables([before, after]: BoundPair<GraphqlBinding>, old: Demands, now: Demands): Unsited[] {
  const shownAs = new Map([...sentArguments(after.tool)].map(([name, variable]) => [variable, name]));
  return [...old.variables].flatMap(([variable, declared]) => {
    const wanted = now.variables.get(variable) ?? declared;
    const name = shownAs.get(variable) ?? variable;
    // A change that shows in the tool's input schema is reported there instead.
    if (String(typesOfArgument(before, name)) !== String(typesOfArgument(after, name))) return [];
    const isStricter =
      !own(after.tool.input.properties, name) && nonNulls(wanted).some((is, level) => is && !nonNulls(declared)[level]);
    const [from, to] = [declared, wanted].map((type) => (isStricter ? type : type.replaceAll("!", "")));
    return wireChange(`The GraphQL type of "${name}"`, from, to);
  });
}

function compareFields(old: Demands, now: Demands): Unsited[] {
  // An added or removed variable is reported as an added or removed argument.
  const isNews = (value: string | undefined, other: Demands): boolean =>
    !value?.startsWith("$") || other.variables.has(value.slice(1));
  return [...old.fields].flatMap(([path, was]) => {
    const is = now.fields.get(path) ?? was;
    return unique([...was.keys(), ...is.keys()]).flatMap((name) => {
      const [from, to] = [was.get(name), is.get(name)];
      if (from === to || !isNews(from, now) || !isNews(to, old)) return [];
      const text = `In the field ${path}, ${name} changed ${fromTo(from, to)}.`;
      return { rule: to === undefined ? "wire-changed" : "wire-adjusted", text, before: from, after: to };
    });
  });
}

/** A server refuses one key with two types, even `ID` and `String`. The new document has aliases where the old would. */
function newClashes({ aliases }: GraphqlBinding, old: Demands, now: Demands): Unsited[] {
  const paths = [...now.fields.keys()];
  const parents = new Set(paths.map((path) => path.replace(/\.\w+$/, "")));
  const aliased = paths.flatMap((path) => {
    const [, above, member, alias = ""] = /^(.+)\.(\w+)\.(\w+)$/.exec(path) ?? [];
    const key = own(aliases, alias);
    if (key === undefined || parents.has(path)) return [];
    return { field: `${above}.${key}`, wasPlain: old.fields.has(`${above}.${member}.${key}`) };
  });
  return [...groupBy(aliased, ({ field }) => field)]
    .filter(([, namesakes]) => namesakes.every(({ wasPlain }) => wasPlain))
    .map(([field]) => ({
      rule: "wire-changed",
      text: `The field ${field} no longer has one GraphQL type in all members.`,
    }));
}

function compareDocuments(pair: BoundPair<GraphqlBinding>): Unsited[] {
  const [before, after] = pair;
  const [old, now] = [demandsOf(before.binding.document), demandsOf(after.binding.document)];
  return [...compareVariables(pair, old, now), ...compareFields(old, now), ...newClashes(after.binding, old, now)];
}

/** Keys that follow from the selection, which is compared as the result's schema. */
const DERIVED = new Set(["document", "aliases", "nested_pages"]);

export function compareGraphql(pair: BoundPair<GraphqlBinding>): Change[] {
  const [{ binding: old }, { binding, tool }] = pair;
  return about(tool, [
    ...(old.document === binding.document ? [] : compareDocuments(pair)),
    ...compareKeys(old, binding, { ruleFor: (key) => (DERIVED.has(key) ? undefined : "wire-adjusted") }),
  ]);
}
