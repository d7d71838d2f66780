export { MAX_ALIASED_VALUES, MAX_NESTING } from "../../runtime/util/files/limits.js";

/** Input past these is refused. The manual states each. */
export const MAX_FILE_BYTES = 128 * 1024 * 1024;
/** Schemas that merging `allOf` may make, for each value in the spec. Real specs make far fewer than one. */
export const MAX_SCHEMAS_PER_VALUE = 20;
