import { createRequire } from "node:module";
import type * as Graphql from "graphql";
import type { GraphqlBinding } from "../../../runtime/graphql/binding.js";
import { own } from "../../../runtime/json.js";
import { possibleTypes } from "../../../runtime/schema/place.js";
import { sentArguments } from "../arguments.js";
import { type Change, fromTo } from "../change.js";
import { compareKeys } from "../settings.js";
import type { Bound, BoundPair } from "./index.js";

/** What a document asks of the server that the tool's schemas do not show. */
interface Demands {
  /** Each variable's type, without its `!`s. */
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
    VariableDefinition: ({ variable, type }) =>
      void demands.variables.set(variable.name.value, print(type).replaceAll("!", "")),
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

function compareDocuments([before, after]: BoundPair<GraphqlBinding>): Omit<Change, "sites">[] {
  const [old, now] = [demandsOf(before.binding.document), demandsOf(after.binding.document)];
  const found: Omit<Change, "sites">[] = [];
  const shownAs = new Map([...sentArguments(after.tool)].map(([name, variable]) => [variable, name]));
  for (const [variable, from] of old.variables) {
    const to = now.variables.get(variable) ?? from;
    const name = shownAs.get(variable) ?? variable;
    // A server checks a variable's type by name. Where the JSON type changed too, that is the finding.
    if (from === to || String(typesOfArgument(before, name)) !== String(typesOfArgument(after, name))) continue;
    const text = `The GraphQL type of "${name}" changed from ${from} to ${to}.`;
    found.push({ rule: "wire-changed", text, before: from, after: to });
  }
  const isNews = (value: string | undefined, other: Demands): boolean =>
    !value?.startsWith("$") || other.variables.has(value.slice(1));
  for (const [path, was] of old.fields) {
    const is = now.fields.get(path) ?? was;
    for (const name of new Set([...was.keys(), ...is.keys()])) {
      const [from, to] = [was.get(name), is.get(name)];
      // A variable that came or went is an argument of the tool that did.
      if (from === to || !isNews(from, now) || !isNews(to, old)) continue;
      const text = `In the field ${path}, ${name} changed ${fromTo(from, to)}.`;
      found.push({ rule: to === undefined ? "wire-changed" : "wire-adjusted", text, before: from, after: to });
    }
  }
  return found;
}

/** Keys that follow from the selection, which is compared as the result's schema. */
const DERIVED = new Set(["document", "aliases", "nested_pages"]);

export function compareGraphql(pair: BoundPair<GraphqlBinding>): Change[] {
  const [{ binding: old }, { binding, tool }] = pair;
  return [
    ...(old.document === binding.document ? [] : compareDocuments(pair)),
    ...compareKeys(old, binding, { ruleFor: (key) => (DERIVED.has(key) ? undefined : "wire-adjusted") }),
  ].map((change) => ({ ...change, sites: [{ tool }] }));
}
