/** Input past these is refused. The manual states each. */
export const MAX_FILE_BYTES = 128 * 1024 * 1024;
/** Levels of lists and maps in a file, and of references that lead straight to another. */
export const MAX_NESTING = 200;
/** Values that YAML aliases may add to a file when they are expanded. */
export const MAX_ALIASED_VALUES = 1_000_000;
/** Schemas that merging `allOf` may make, for each value in the spec. Real specs make far fewer than one. */
export const MAX_SCHEMAS_PER_VALUE = 20;
