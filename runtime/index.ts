export type * from "./contract/index.js";
export type { Json } from "./json.js";
