/** What a model gave, checked and scaled to length 1. */
export function unitVectors(given: unknown, count: number): Float32Array[] {
  if (!Array.isArray(given) || given.length !== count)
    throw new Error(`It did not give ${count} vectors for ${count} texts.`);
  return given.map((numbers: ArrayLike<number> | undefined) => {
    const vector = Float32Array.from(numbers ?? []);
    const norm = Math.sqrt(dot(vector, vector));
    if (vector.length === 0 || vector.length !== given[0].length || !Number.isFinite(norm))
      throw new Error("Its vectors are not lists of numbers, all of one length.");
    return vector.map((value) => value / (norm || 1));
  });
}

export function dot(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let at = 0; at < a.length; at++) sum += (a[at] as number) * (b[at] as number);
  return sum;
}

/**
 * How near each vector is to one, where 1 is the same and 0 is the average. Models differ widely in what they give
 * unrelated texts, so a bare cosine cannot be weighed.
 */
export function nearness(one: Float32Array, vectors: readonly Float32Array[]): Float32Array {
  const cosines = Float32Array.from(vectors, (vector) => dot(one, vector));
  // One more, unrelated, so that a lone tool is not its own average.
  const mean = cosines.reduce((sum, cosine) => sum + cosine, 0) / (cosines.length + 1);
  return cosines.map((cosine) => Math.max(0, (cosine - mean) / (1 - mean)));
}
