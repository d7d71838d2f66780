import { joinTarget, splitTarget } from "../../../runtime/net/query.js";
import type { RawParameter } from "../../model/http/document.js";

export interface Route {
  /** As the binding wants it. */
  path: string;
  /** With exactly one path parameter for each placeholder. */
  parameters: RawParameter[];
  /** The parameters whose placeholder stands for several segments, each with those as Google writes them: `shelves/*`. */
  spanning: ReadonlyMap<string, string>;
}

const PLACEHOLDER = /\{([^{}]+)\}/g;

const lonePlaceholder = (text: string): string | undefined => /^\{([^{}]+)\}$/.exec(text)?.[1];

const fold = (name: unknown): string =>
  String(name)
    .toLowerCase()
    .replace(/[-_+*]/g, "");

/** Reconciles a path with its parameters. Specs add `#suffixes` and queries to paths, and forget or misspell parameters. */
export function readRoute(template: string, declared: readonly RawParameter[]): Route {
  const { path: route, query } = splitTarget(
    template
      .replace(/\{[?&][^{}]*\}/g, "")
      .replace(/#.*/s, "")
      .trim(),
  );
  const inPath = declared.filter((parameter) => parameter.in === "path");
  const others = declared.filter((parameter) => parameter.in !== "path");
  const declarationOf = (name: string): RawParameter =>
    inPath.find((parameter) => parameter.name === name) ??
    inPath.find((parameter) => fold(parameter.name) === fold(name)) ?? { name, in: "path", schema: { type: "string" } };

  // `q={text}` and `{q}=1` are query parameters. The other pairs stay in the path.
  const fixed: string[] = [];
  for (const pair of query.split("&")) {
    const [key = "", value = ""] = pair.split("=");
    const name = lonePlaceholder(key) ?? key;
    if (pair.includes("{") && others.some((parameter) => parameter.in === "query" && parameter.name === name)) continue;
    const placeholder = lonePlaceholder(value) ?? lonePlaceholder(key);
    if (placeholder) others.push({ ...declarationOf(placeholder), name, in: "query", required: true });
    else fixed.push(pair);
  }

  const used = new Set<RawParameter>();
  const spanning = new Map<string, string>();
  const path = joinTarget(route.startsWith("/") ? route : `/${route}`, ...fixed).replace(
    PLACEHOLDER,
    (_, written: string) => {
      const [name = written, segments = /^[+*]|[+*]$/.test(written) ? "**" : ""] = written.split("=");
      const parameter =
        [...used].find((other) => other.name === name) ??
        inPath.find((one) => one.name === written) ??
        declarationOf(name);
      if (/\/|\*\*/.test(segments)) spanning.set(String(parameter.name), segments);
      used.add(parameter);
      return `{${parameter.name}}`;
    },
  );
  return { path, parameters: [...used, ...others], spanning };
}
