import { type GraphQLType, getNullableType, isListType } from "graphql";
import { EACH } from "../../runtime/path.js";

/** A `[]` for each list that a type is. */
export function listSteps(type: GraphQLType): (typeof EACH)[] {
  const inner = getNullableType(type);
  return isListType(inner) ? [EACH, ...listSteps(inner.ofType)] : [];
}
