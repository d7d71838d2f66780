import { isRecord } from "../../util/json.js";
import { type Place, placeOf } from "../schema/place.js";
import { matches } from "./pattern.js";
import type { Problem } from "./problems.js";

/** The first read-only field in a value. It is sought apart from validation, where any open branch of a union would let it by. */
export function refusedFields(place: Place, value: unknown): Problem[] {
  if (place.facets.length === 0 || typeof value !== "object" || value === null) return [];
  const members = isRecord(value) ? Object.entries(value) : (value as unknown[]).entries();
  for (const [key, member] of members) {
    if (typeof key === "string" && !place.fields.has(key) && isRefused(place, key))
      return [{ path: [key], text: "is read-only. Leave it out." }];
    const places = typeof member === "object" ? [place.child(key), ...patternPlaces(place, key)] : [];
    const [inner] = places.flatMap((one) => refusedFields(one, member));
    if (inner) return [{ ...inner, path: [key, ...inner.path] }];
  }
  return [];
}

/** Some upstreams ignore the case of a key. */
const isRefused = ({ facets }: Place, key: string): boolean =>
  facets.some(({ refused }) => refused?.some((name) => name.toLowerCase() === key.toLowerCase()));

const patternPlaces = ({ facets, table }: Place, key: string | number): Place[] =>
  facets
    .flatMap(({ patternProperties = {} }) => Object.entries(patternProperties))
    .flatMap(([pattern, schema]) => (matches(pattern, String(key)) ? placeOf(schema, table) : []));
