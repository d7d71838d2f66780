import type { Raw } from "../source/raw.js";

export interface Route {
  /** As the binding wants it. */
  path: string;
  /** With exactly one path parameter for each placeholder. */
  parameters: Raw[];
}

const PLACEHOLDER = /\{([^{}]+)\}/g;

/** Reconciles a path with its parameters. Specs add `#suffixes` and queries to paths, and forget or misspell parameters. */
export function readRoute(template: string, declared: readonly Raw[]): Route {
  const [route = "", ...query] = template
    .replace(/\{[?&][^{}]*\}/g, "")
    .replace(/#.*/s, "")
    .trim()
    .split("?");
  const inPath = declared.filter((parameter) => parameter.in === "path");
  const parameters = declared.filter((parameter) => parameter.in !== "path");
  const fold = (name: unknown): string =>
    String(name)
      .toLowerCase()
      .replace(/[-_+*]/g, "");
  const declarationOf = (name: string): Raw =>
    inPath.find((parameter) => parameter.name === name) ??
    inPath.find((parameter) => fold(parameter.name) === fold(name)) ?? { name, in: "path", schema: { type: "string" } };

  const used = new Set<Raw>();
  const path = route.replace(PLACEHOLDER, (_, name: string) => {
    const parameter = [...used].find((other) => other.name === name) ?? declarationOf(name);
    used.add(parameter);
    return `{${parameter.name}}`;
  });

  const whole = path.startsWith("/") ? path : `/${path}`;
  if (query.length === 0) return { path: whole, parameters: [...used, ...parameters] };
  const fixed = query
    .join("?")
    .split("&")
    .filter((pair) => {
      const [key = "", value = ""] = pair.split("=");
      if (
        pair === "" ||
        parameters.some((parameter) => parameter.in === "query" && parameter.name === key && value.includes("{"))
      ) {
        return false;
      }
      const [, name] = /^\{([^{}]+)\}$/.exec(value) ?? [];
      if (name) parameters.push({ ...declarationOf(name), name: key, in: "query", required: true });
      return !name;
    });
  return {
    path: `${whole}${fixed.length > 0 ? `?${fixed.join("&")}` : ""}`,
    parameters: [...used, ...parameters],
  };
}
