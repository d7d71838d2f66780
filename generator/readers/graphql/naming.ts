import { getNamedType } from "graphql";
import { callEffect, queryEffect } from "../../model/effects/calls.js";
import { type Judgement, protocolSign } from "../../model/effects/evidence.js";
import { nameSign } from "../../model/effects/names.js";
import { callName, callVerbIndex } from "../../model/naming/calls.js";
import { isPlainVerb, isVerb } from "../../model/naming/verbs.js";
import { words } from "../../model/naming/words.js";
import { type Field, fieldList, isConnection, isList } from "./conventions.js";

export type Root = "Query" | "Mutation";

/** A query is named after a thing, so a word of it is a verb only where it can be nothing else. */
export function queryName(name: readonly string[], isMany: boolean): string[] {
  const [first = "", ...rest] = name;
  const last = name.at(-1) ?? "";
  const leads =
    isPlainVerb(first) || (/^(check|validate|preview|count|is|has|can|verify)$/.test(first) && rest.length > 0);
  if (leads) return [...name];
  if (/^(search|list|lookup|find|get)$/.test(last)) return [last, ...name.slice(0, -1)];
  return [isMany ? "list" : "get", ...(first === "all" && rest.length > 0 ? rest : name)];
}

export const doVerbsTrail = (mutations: readonly Field[]): boolean =>
  mutations.filter(({ name }) => callVerbIndex(words(name)) > 0).length > mutations.length / 2;

export function candidateNames(root: Root, field: Field, verbsTrail: boolean): string[][] {
  const name = words(field.name);
  if (root === "Mutation") return [callName(name, verbsTrail), name, [...name, "mutation"]];
  const isMany = isList(field) || isConnection(getNamedType(field.type));
  const short = queryName(name, isMany);
  return [short, isVerb(name[0] ?? "") ? [...name, "query"] : [isMany ? "list" : "get", ...name], ["query", ...name]];
}

export const effectOf = (root: Root, name: string, description?: string | null): Judgement =>
  root === "Query"
    ? queryEffect(name, description ?? "")
    : callEffect({ name, description: description ?? "", declared: protocolSign("mutation", "write") });

/** Some schemas group mutations under a root field. Selecting that field's own fields would run every one of them. */
export function isNamespace(mutation: Field): boolean {
  const type = getNamedType(mutation.type);
  const inner = fieldList(type);
  if (inner.length === 0 || isList(mutation)) return false;
  const acts = ({ name }: Field): boolean =>
    isPlainVerb(words(name)[0] ?? "") && nameSign(words(name))?.effect !== "read";
  const takesArguments = ({ args }: Field): boolean => args.length > 0;
  if (/(Mutations|Ops|Commands)$/.test(type.name) && inner.some((one) => acts(one) || takesArguments(one))) return true;
  if (callVerbIndex(words(mutation.name)) !== -1) return false;
  return inner.every(acts) || inner.some((one) => acts(one) && (takesArguments(one) || /Mutation$/.test(type.name)));
}
