import { unescape as percentDecode } from "node:querystring";

/** A name and a value, both as they are written on the wire. */
export type Pair = readonly [name: string, value: string];

export const joinPairs = (pairs: readonly Pair[], separator = "&"): string =>
  pairs.map(([name, value]) => `${name}=${value}`).join(separator);

export function splitTarget(target: string): { path: string; query: string } {
  const mark = target.indexOf("?");
  return mark < 0 ? { path: target, query: "" } : { path: target.slice(0, mark), query: target.slice(mark + 1) };
}

export function joinTarget(path: string, ...queries: string[]): string {
  const query = queries.filter((part) => part !== "").join("&");
  return query === "" ? path : `${path}?${query}`;
}

/** Drops some parameters and leaves the rest byte for byte, as a signed URL needs. */
export function withoutQuery(target: string, unwanted: (name: string, value: string) => boolean): string {
  const { path, query } = splitTarget(target);
  const kept = query.split("&").filter((part) => {
    const [name = "", ...value] = part.split("=");
    return !unwanted(percentDecode(name), percentDecode(value.join("=")));
  });
  return joinTarget(path, ...kept);
}

/** Sets parameters, in place of any of the same name. */
export function withQuery(target: string, parameters: Readonly<Record<string, string>>): string {
  const pairs = Object.entries(parameters).map(([name, value]): Pair => {
    return [encodeURIComponent(name), encodeURIComponent(value)];
  });
  if (pairs.length === 0) return target;
  const { path, query } = splitTarget(withoutQuery(target, (name) => Object.hasOwn(parameters, name)));
  return joinTarget(path, query, joinPairs(pairs));
}
