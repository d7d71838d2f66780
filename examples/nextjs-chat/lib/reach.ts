import { createReach } from "reach-gen/runtime";
import { catalog } from "../generated";

/** One for the whole server. It opens its store, .reach/reach.db, at the first call. */
export const reach = createReach({ catalog });
