import type { GraphqlBinding } from "../graphql/binding.js";
import type { GrpcBinding } from "../grpc/binding.js";
import type { HttpBinding } from "../http/binding.js";

/** A tool written in code, whose function is its transport. */
export interface CodeBinding {
  protocol: "code";
}

export type Binding = HttpBinding | GrpcBinding | GraphqlBinding | CodeBinding;
