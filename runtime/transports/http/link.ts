import type { HttpBinding } from "../../contract/bindings/http.js";
import type { Answer, Request, Secrets } from "../../contract/transport.js";
import { DELIMITERS } from "../../net/encoding/styles.js";
import { splitTarget } from "../../net/query.js";
import { own, setOwn } from "../../util/json.js";
import { scrub } from "../../util/scrub.js";

const LINK = /<([^<>]*)>((?:"[^"]*"|[^<"])*)/g;
const PARAMETER = /;\s*([\w*-]+)\s*=\s*(?:"([^"]*)"|([^\s;,]*))/g;

/** The target of a Link header's `rel="next"` (RFC 8288). */
export function nextLinkIn(header: string): string | undefined {
  for (const [, target, parameters = ""] of header.matchAll(LINK)) {
    const rel = [...parameters.matchAll(PARAMETER)].find(([, name]) => name?.toLowerCase() === "rel");
    if (/(?:^|\s)next(?:\s|$)/i.test(rel?.[2] ?? rel?.[3] ?? "")) return target;
  }
  return undefined;
}

/** The declared query parameters that differ between the request and a link. The link itself is never called. */
export function changedArguments(
  link: string,
  sent: { binding: HttpBinding; target: string; args: Request["args"]; secrets: Secrets },
): Answer["next"] {
  const before = new URLSearchParams(splitTarget(sent.target).query);
  const after = new URLSearchParams(splitTarget(link.replace(/#.*/s, "")).query);
  const next: Record<string, string | string[]> = {};
  for (const [argument, parameter] of Object.entries(sent.binding.parameters ?? {})) {
    const { name = argument, style = "form", explode = style === "form" } = parameter;
    const values = after.getAll(name);
    const [first] = values;
    if (parameter.in !== "query" || first === undefined || String(values) === String(before.getAll(name))) continue;
    if (Object.hasOwn(sent.secrets.query, name) || scrub(values, sent.secrets) !== values) continue;
    if (values.length > 1) setOwn(next, argument, values);
    else if (!Array.isArray(own(sent.args, argument))) setOwn(next, argument, first);
    else setOwn(next, argument, explode ? values : first.split(DELIMITERS[style] ?? ","));
  }
  return Object.keys(next).length > 0 ? next : undefined;
}
