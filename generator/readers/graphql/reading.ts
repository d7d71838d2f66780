import type { GraphQLSchema } from "graphql";
import type { Tool } from "../../../runtime/contract/index.js";
import type { Draft, Operation } from "../reader.js";
import type { Documents } from "./documents.js";
import type { Inputs } from "./inputs.js";
import type { Outputs } from "./outputs.js";
import type { Selector } from "./selection.js";
import type { LazyTable } from "./table.js";

/** What all operations of a schema share. */
export interface Reading {
  schema: GraphQLSchema;
  /** Its mutations are named like `issueCreate`, not `createIssue`. */
  verbsTrail: boolean;
  table: LazyTable;
  inputs: Inputs;
  outputs: Outputs;
  selector: Selector;
  documents: Documents;
}

/** An operation, and how to finish a tool that is made of it. */
export interface Unfinished {
  operation: Operation;
  finish(draft: Draft): Partial<Tool>;
}
