export type * from "./api.js";
export type * from "./binding.js";
export type { Catalog, Lock } from "./catalog.js";
export type { JobState, JobTicket } from "./job.js";
export type * from "./policy.js";
export type * from "./schema/bytes.js";
export type { ObjectSchema, Schema, SchemaTable } from "./schema/schema.js";
export type * from "./tool.js";
