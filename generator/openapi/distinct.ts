/** The values without those whose JSON repeats another's. */
export function distinct<T>(values: readonly T[]): T[] {
  return values.length > 1 ? [...new Map(values.map((value) => [JSON.stringify(value), value])).values()] : [...values];
}
