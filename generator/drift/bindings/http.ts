import type { Encoding, HttpBinding } from "../../../runtime/contract/bindings/http.js";
import type { Api, Tool } from "../../../runtime/contract/index.js";
import { possibleTypes } from "../../../runtime/contract/schema/place.js";
import { own } from "../../../runtime/util/json.js";
import { renamed, sentArguments } from "../arguments.js";
import { about, type Change, type Unsited, wireChange } from "../change.js";
import { compareKeys } from "../keys.js";
import { isSameJson } from "../schemas/same.js";
import type { BoundPair } from "./index.js";
import { compareXml } from "./xml.js";

const PLACEHOLDER = /\{([^{}]*)\}/g;

const routeOf = ({ method, path }: HttpBinding): string => `${method} ${path.replace(PLACEHOLDER, "{}")}`;

/** An encoding in words, without what is the default or makes no difference to a single value. */
function encodingOf(encoding: Encoding, usual: string, isScalar: boolean): string {
  const { style = usual, explode = style === "form" || style === "cookie", allow_reserved, content_type } = encoding;
  const isPlain = isScalar
    ? style !== "label" && style !== "matrix"
    : style === usual && explode === (style === "form");
  const exploded = isScalar || style === "deepObject" ? "" : explode ? ", exploded" : ", not exploded";
  const parts = [
    content_type ?? (!isPlain && `style ${style}${exploded}`),
    allow_reserved && "reserved characters kept",
  ];
  return parts.some(Boolean) ? ` (${parts.filter(Boolean).join(", ")})` : "";
}

function destinationOf(binding: HttpBinding, argument: string, isScalar: boolean): string {
  const parameter = own(binding.parameters, argument);
  if (parameter) {
    const { in: place, name = argument } = parameter;
    const encoding = encodingOf(parameter, place === "path" || place === "header" ? "simple" : "form", isScalar);
    if (place !== "path") return `${place} parameter ${place === "header" ? name.toLowerCase() : name}${encoding}`;
    const position = [...binding.path.matchAll(PLACEHOLDER)].findIndex(([, inPath]) => inPath === name);
    const form = (parameter.slashes ? " (slashes kept)" : "") + (parameter.quoted ? " (quotes doubled)" : "");
    return `path parameter ${position + 1}${encoding}${form}`;
  }
  const { body } = binding;
  if (body?.argument === argument) return "the whole body";
  if (body?.extra?.argument === argument) return "further body fields";
  const name = own(body?.renamed, argument) ?? argument;
  return `body field ${name}${encodingOf(own(body?.encoding, name) ?? {}, "form", isScalar)}`;
}

function isScalarIn({ input }: Tool, { schemas }: Api, name: string): boolean {
  const types = possibleTypes(own(input.properties, name) ?? {}, schemas);
  return types.length > 0 && !types.includes("array") && !types.includes("object");
}

export function compareHttp([before, after]: BoundPair<HttpBinding>): Change[] {
  const [old, now] = [before.binding, after.binding];
  if (isSameJson([old, before.tool.arguments], [now, after.tool.arguments])) return [];
  const found: Unsited[] = [];
  const changed = (what: string, from?: string, to?: string): void => void found.push(...wireChange(what, from, to));
  if (routeOf(old) !== routeOf(now)) changed("The route", `${old.method} ${old.path}`, `${now.method} ${now.path}`);

  const [wasSent, sent] = [sentArguments(before.tool), sentArguments(after.tool)];
  const renames: Change[] = [];
  for (const [name, oldArgument] of wasSent) {
    const argument = sent.get(name);
    if (argument === undefined) {
      const place = destinationOf(old, oldArgument, true);
      const heir = [...sent].find(([other, its]) => !wasSent.has(other) && destinationOf(now, its, true) === place);
      if (heir && own(before.tool.input.properties, name)) renames.push(renamed(after.tool, name, ...heir));
      continue;
    }
    const isScalar = isScalarIn(before.tool, before.api, name) || isScalarIn(after.tool, after.api, name);
    changed(
      `The place of "${name}"`,
      destinationOf(old, oldArgument, isScalar),
      destinationOf(now, argument, isScalar),
    );
  }
  if (old.body && now.body) changed("The body's media type", old.body.content_type, now.body.content_type);
  found.push(...compareXml(old.body?.xml, now.body?.xml));

  // If an argument became required along with the body, that argument is reported instead.
  const required = ({ input }: Tool): number => input.required?.length ?? 0;
  if (!old.body?.required !== !now.body?.required && required(before.tool) === required(after.tool)) {
    if (now.body?.required) found.push({ rule: "input-became-required", text: "A request body is now required." });
    else if (now.body) found.push({ rule: "input-became-optional", text: "The request body is now optional." });
    else found.push({ rule: "wire-adjusted", text: "The request no longer has a body." });
  }
  const accepted = ({ accept = "application/json" }: HttpBinding): string[] => accept.split(", ");
  const rest = compareKeys(
    { ...old, accept: accepted(old) },
    { ...now, accept: accepted(now) },
    { ruleFor: (key) => (["method", "path", "parameters", "body"].includes(key) ? undefined : "wire-adjusted") },
  );
  return [...renames, ...about(after.tool, [...found, ...rest])];
}
