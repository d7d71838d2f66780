export interface Source {
  code: string;
  /** The module of each tool that the code names. Null for one whose types are not this caller's to see. */
  tools: Record<string, string | null>;
}

export interface TypeProblem {
  line: number;
  message: string;
  /** It is `tools.NAME` for a tool that does not exist. */
  unknownTool?: string;
}

/** A script without its types. */
export interface Compiled {
  /** Declares the function `main`. */
  js: string;
  /** The mappings of its source map. */
  mappings: string;
}

export type Checked = { problems: TypeProblem[] } | Compiled;

/** The lines that stand before a script's code when it is checked. */
export const HEADER_LINES = 1;
