/** Gives a vector for each text, in order. */
export type EmbedFunction = (
  texts: string[],
  options: { signal: AbortSignal },
) => Promise<readonly ArrayLike<number>[]> | readonly ArrayLike<number>[];

export interface EmbedSettings {
  /** The model's name, under which its vectors are cached. Alone, it is a model on Hugging Face or in a folder. */
  model?: string;
  /** The base URL of an OpenAI-compatible endpoint that serves it. */
  endpoint?: string;
  /** For the endpoint. Sent as a bearer token. */
  apiKey?: string;
  headers?: Readonly<Record<string, string>>;
  /** Your own way to run it. */
  run?: EmbedFunction;
  /** For a local model: how its tokens make one vector. Default `mean`. */
  pooling?: "mean" | "cls" | "last_token";
  /** For a local model: which of its files is loaded, such as `q8`. Default `fp32`. */
  dtype?: string;
  /** What some models want before a text, such as `query: ` and `passage: `. */
  prefixes?: { request?: string; tool?: string };
  /** The folder for the vectors, or `false` for none. Default: `vectors` beside the store. */
  cache?: string | false;
  /** How long a search waits for the model before words alone answer. Default 10 s. */
  waitMs?: number;
}

/** A text is the name of a local model. */
export type EmbedOption = string | EmbedFunction | EmbedSettings | false;
