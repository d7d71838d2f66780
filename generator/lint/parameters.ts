import { callerPath, eachRule } from "../../runtime/contract/argument-rules.js";
import { placeOf } from "../../runtime/contract/schema/place.js";
import { facetsOf, type Schema, typesOf } from "../../runtime/contract/schema/schema.js";
import { isMiss, selectPath } from "../../runtime/contract/schema/select.js";
import { parsePath } from "../../runtime/util/path.js";
import { listOf } from "../../runtime/util/text.js";
import { Scope } from "../config/scope.js";
import type { ParameterOverrides } from "../config/tool-schema.js";
import { singular, words } from "../model/naming/words.js";
import { ArgumentPaths, isRequiredAt, specName } from "../overrides/argument-path.js";
import type { BuiltTool } from "../overrides/links.js";
import type { Check, Flaw } from "./check.js";

/** Last words of names whose values are prose, or are copied from elsewhere. */
const FREE_BY_NATURE = new Set(
  `id uid uuid sid gid key token cursor after before name title subject description summary text body content message
  comment note remark reason label query q search keyword term prompt password secret url uri path address email slug
  value sha ref pattern prefix`.split(/\s+/),
);
const PERSON = "user|customer|member|employee|patient|account|owner|person";
const USER_ID = new RegExp(`(^|_)((${PERSON})_?(id|uuid|gid|sid)|user_?name)$|^(uid|user|customer)$`);
/** Bounds that are about which values may be used, not about their form. */
const BOUNDS = ["maximum", "exclusiveMaximum", "minimum", "exclusiveMinimum", "pattern", "enum"] as const;

/** The key under `params` for one of the caller's arguments. */
export function paramKey({ tool, operation }: BuiltTool, name: string): string {
  const [path = [name]] =
    [...eachRule(tool.arguments)].find(([at, rule]) => rule.name === name && (at.length === 1 || rule.lifted)) ?? [];
  const [top = name, ...below] = path;
  const spelled = specName(operation, top);
  const isClear = Object.values(operation.sources ?? {}).filter((source) => source.name === spelled).length < 2;
  return [isClear ? spelled : top, ...below].join(".");
}

const paramsFix = (built: BuiltTool, names: readonly string[], fix: ParameterOverrides): Flaw["fix"] => ({
  params: Object.fromEntries(names.map((name) => [paramKey(built, name), fix])),
});

function argumentsWhere({ tool, table }: BuiltTool, test: (name: string, facets: Schema[]) => boolean): string[] {
  return Object.entries(tool.input.properties).flatMap(([name, schema]) =>
    test(name, facetsOf(schema, table)) ? name : [],
  );
}

const have = (names: readonly string[]): string =>
  names.length === 1 ? `The argument ${names[0]} has` : `The arguments ${listOf(names, "and", 8)} have`;

export const checkUndescribed: Check = (built) => {
  const names = argumentsWhere(built, (_, facets) => !facets.some((facet) => facet.description));
  const fix = paramsFix(built, names, { description: "<What it means, and where its value comes from.>" });
  return names.length > 0 ? [{ rule: "parameter-undescribed", message: `${have(names)} no description.`, fix }] : [];
};

export const checkFreeText: Check = (built) => {
  const names = argumentsWhere(built, (name, facets) => {
    const isNamedThing = built.tool.operation.includes(`{${paramKey(built, name)}}`);
    if (isNamedThing || FREE_BY_NATURE.has(singular(words(name).at(-1) ?? ""))) return false;
    const isGuided = facets.some((one) => one.enum ?? one.const ?? one.pattern ?? one.format ?? one.examples);
    return !isGuided && facets.some((facet) => typesOf(facet).includes("string"));
  });
  const message = `${have(names)} no enum, pattern, format or example, so a model must guess what to write.`;
  const fix = paramsFix(built, names, { example: "<A real value. Better still, give an enum or a pattern.>" });
  return names.length > 0 ? [{ rule: "parameter-free-text", message, fix }] : [];
};

export const checkUserIds: Check = (built) => {
  const { tool, table } = built;
  if (tool.resource_policy) return [];
  const isUserId = (name: string): boolean => USER_ID.test(words(name).map(singular).join("_"));
  const input = placeOf(tool.input, table);
  const [key] = [...input.fields].flatMap((name) => {
    const [top, place] = [paramKey(built, name), input.child(name)];
    if (place.fields.size > 0) {
      // A GraphQL or gRPC request often keeps its fields one level down.
      return [...place.fields]
        .filter((one) => isUserId(one) && place.child(one).fields.size === 0)
        .map((one) => `${top}.${one}`);
    }
    // A bare id is named by the path segment before it, as in `/users/{id}`, or else by the tool, as in `get_user`.
    const [lead = "", rest] = tool.operation.split(`/{${top}}`);
    const subject =
      top === "id" && rest === undefined
        ? words(tool.name).at(-1)
        : rest !== undefined && /\/([\w-]+)$/.exec(lead)?.[1];
    return !place.has("boolean") && (isUserId(name) || isUserId(top) || (subject && isUserId(`${subject}_id`)))
      ? top
      : [];
  });
  if (key === undefined) return [];
  const message = `The model chooses "${key}", and nothing checks that it is the caller's own.`;
  return [{ rule: "user-id-unguarded", message, fix: { resource_policy: { param: key, rule: "self_only" } } }];
};

/** Whether the value that the upstream uses for a missing argument is known, and within the bounds. */
function hasSafeDefault(facets: readonly Schema[], bounds: ParameterOverrides): boolean {
  const usual = facets.find((facet) => facet.default !== undefined)?.default;
  if (typeof usual !== "number") return usual !== undefined;
  const { minimum = -Infinity, maximum = Infinity, exclusiveMinimum = -Infinity, exclusiveMaximum = Infinity } = bounds;
  return usual >= minimum && usual <= maximum && usual > exclusiveMinimum && usual < exclusiveMaximum;
}

export const checkOptionalBounds: Check = ({ tool, table, operation, settings }, { defaults }) => {
  const paths = new ArgumentPaths(operation, table);
  return Object.entries({ ...defaults?.params, ...settings.values.params }).flatMap(([key, given]): Flaw | [] => {
    // A map of words translates values, and does not limit them.
    const bound = BOUNDS.find((one) => (one === "enum" ? Array.isArray(given.enum) : given[one] !== undefined));
    const path = bound && paths.find(key, Scope.UNHEARD);
    const shown = path && callerPath(path, tool);
    const steps = shown ? parsePath(shown) : [];
    if (typeof steps.at(-1) !== "string" || isMiss(selectPath(tool.input, steps, table))) return [];
    if (isRequiredAt(tool.input, steps, table)) return [];
    if (hasSafeDefault(placeOf(tool.input, table).at(steps).facets, given)) return [];
    const message = `"${key}" is optional, so a call can get round its ${bound} by leaving it out.`;
    return { rule: "bound-on-optional", message, fix: { params: { [key]: { ...given, required: true } } } };
  });
};
