import { pacer } from "../pace.js";

/** What a model gave, checked and scaled to length 1. */
export function unitVectors(given: unknown, count: number): Float32Array[] {
  if (!Array.isArray(given) || given.length !== count)
    throw new Error(`It did not give ${count} vectors for ${count} texts.`);
  return given.map((numbers: ArrayLike<number> | undefined) => {
    const vector = new Float32Array(typeof numbers === "object" ? (numbers ?? []) : []);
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

/** Vectors to compare others with. Models differ widely in what they give unrelated texts, so a bare cosine won't do. */
export class Space {
  private constructor(
    private readonly vectors: readonly Float32Array[],
    private readonly centre: Float32Array,
    /** Each vector's product with the centre. */
    private readonly leanings: Float32Array,
  ) {}

  static async of(vectors: readonly Float32Array[]): Promise<Space> {
    const pace = pacer();
    const centre = new Float32Array(vectors[0]?.length ?? 0);
    for (const vector of vectors) {
      await pace();
      // One more, at the origin, so that a lone vector is not its own centre.
      for (let at = 0; at < centre.length; at++)
        centre[at] = (centre[at] as number) + (vector[at] as number) / (vectors.length + 1);
    }
    const leanings = new Float32Array(vectors.length);
    for (const [at, vector] of vectors.entries()) {
      await pace();
      leanings[at] = dot(vector, centre);
    }
    return new Space(vectors, centre, leanings);
  }

  get dimensions(): number {
    return this.centre.length;
  }

  /** By how much each vector's cosine with one is above the average, or 0. */
  aboveAverage(one: Float32Array): Float32Array {
    const average = dot(one, this.centre);
    return this.leanings.map((_, at) => Math.max(0, dot(one, this.vectors[at] as Float32Array) - average));
  }

  /** Each vector's cosine with one as seen from the centre, or 0. Otherwise a vague word would be near everything. */
  nearness(one: Float32Array): Float32Array {
    const [leaning, bias] = [dot(one, this.centre), dot(this.centre, this.centre)];
    return this.leanings.map((other, at) => {
      const product = dot(one, this.vectors[at] as Float32Array) - leaning - other + bias;
      return Math.max(0, product / Math.sqrt((1 - 2 * leaning + bias) * (1 - 2 * other + bias))) || 0;
    });
  }
}
