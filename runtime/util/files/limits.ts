/** Levels of lists and maps in a file, and of references that lead straight to another. */
export const MAX_NESTING = 200;
/** Values that YAML aliases may add to a file when they are expanded. */
export const MAX_ALIASED_VALUES = 1_000_000;
