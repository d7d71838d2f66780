import type { GraphQLSchema } from "graphql";
import type { Tool } from "../../runtime/contract/index.js";
import type { Draft, Operation } from "../reader.js";
import type { Inputs } from "./inputs.js";
import type { Outputs } from "./outputs.js";
import type { Selector } from "./selection.js";
import type { LazyTable } from "./table.js";

/** What all operations of a schema share. */
export interface Reading {
  schema: GraphQLSchema;
  /** The file to name where there is no better place. */
  file: string;
  table: LazyTable;
  inputs: Inputs;
  outputs: Outputs;
  selector: Selector;
}

/** An operation, and how to finish a tool that is made of it. */
export interface Unfinished {
  operation: Operation;
  finish(draft: Draft): Partial<Tool>;
}
