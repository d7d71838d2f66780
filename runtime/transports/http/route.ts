import { unescape as percentDecode } from "node:querystring";
import type { HttpBinding, HttpParameter } from "../../contract/bindings/http.js";
import { Refusal } from "../../contract/transport.js";
import {
  type Escape,
  expand,
  forArgument,
  itemsOf,
  percentEncode,
  percentEncodeExcept,
  refuse,
} from "../../net/encoding/styles.js";
import { splitTarget } from "../../net/query.js";
import { own } from "../../util/json.js";

type Args = Readonly<Record<string, unknown>>;

interface Slot {
  argument: string;
  name: string;
  parameter: HttpParameter;
}

const keepReserved = percentEncodeExcept("/:@$,=+");
/** A colon is escaped too, or `books/1:delete` would choose another method. */
const keepSlashes: Escape = (text) => text.split("/").map(percentEncode).join("/");
const encodeLiteral = percentEncodeExcept("/:@$,=+;&?");

/** Proxies and routers may decode a path before they resolve it, so an escaped slash or dot counts too. */
const hasDotSegment = (encoded: string): boolean =>
  /(?:^|[/\\])\.\.?(?:$|[/\\;])/.test(encoded.includes("%") ? percentDecode(encoded) : encoded);

const CHANGES_ROUTE = 'cannot be empty, "." or "..", or have such a part: that would call another route.';

/** Compiles a binding's path into a function from arguments to the path and its fixed query. */
export function compileRoute(binding: HttpBinding): (args: Args) => { path: string; query: string } {
  const slots = new Map<string, Slot>();
  for (const [argument, parameter] of Object.entries(binding.parameters ?? {})) {
    const name = parameter.name ?? argument;
    if (parameter.in === "path") slots.set(name, { argument, name, parameter });
  }
  const partsOf = (template: string): (string | Slot)[] =>
    template.split(/\{([^{}]*)\}/).map((part, index) => {
      if (index % 2 === 0) return encodeLiteral(part);
      const slot = slots.get(part);
      if (slot) return slot;
      throw new Refusal("misconfigured", `The path ${binding.path} has no parameter for {${part}}. Repair the spec.`);
    });

  const template = splitTarget(binding.path.replace(/#.*/s, ""));
  const segments = template.path.split(/\/(?![^{}]*\})/).map(partsOf);
  const query = partsOf(template.query);

  return (args) => ({
    path: segments.map((parts) => fillSegment(parts, args)).join("/"),
    query: query.map((part) => (typeof part === "string" ? part : fill(part, args))).join(""),
  });
}

function fillSegment(parts: (string | Slot)[], args: Args): string {
  const segment = parts.map((part) => (typeof part === "string" ? part : fill(part, args))).join("");
  const [, slot] = parts;
  if (typeof slot === "object" && hasDotSegment(segment)) forArgument(slot.argument, () => refuse(CHANGES_ROUTE));
  return segment;
}

function escapeOf({ allow_reserved, slashes, quoted }: HttpParameter): Escape {
  const encode = allow_reserved ? keepReserved : slashes ? keepSlashes : percentEncode;
  return quoted ? (text) => encode(text).replace(/'|%27/g, "''") : encode;
}

function fill({ argument, name, parameter }: Slot, args: Args): string {
  return forArgument(argument, () => {
    const given = own(args, argument) ?? refuse("is part of the path, so it needs a value.");
    // An id such as `/subscriptions/1` begins with the slash that the path already has.
    const value = parameter.slashes && typeof given === "string" ? given.replace(/^\//, "") : given;
    const safe = escapeOf(parameter);
    const items = parameter.content_type ? ["content"] : itemsOf(value).map(safe);
    const astray = (item: string): boolean => /^$|^\/|\/\/|\/$/.test(item) || hasDotSegment(item);
    const text = expand(name, value, parameter, safe);
    if (text === "" || items.length === 0 || items.some(astray)) refuse(CHANGES_ROUTE);
    return text;
  });
}
