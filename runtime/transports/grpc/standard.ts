import type { Descriptors, FieldDescriptor, MessageDescriptor } from "../../contract/bindings/grpc.js";
import { ANY, DURATION, NULL_VALUE } from "./types.js";

export const STATUS = "google.rpc.Status";

const text = (number: number): FieldDescriptor => ({ number, type: "string", presence: "optional" });
const repeated = (type: string): FieldDescriptor => ({ number: 1, type: `google.rpc.${type}`, repeated: true });
const texts = (...names: string[]): MessageDescriptor => ({
  fields: Object.fromEntries(names.map((name, index) => [name, text(index + 1)])),
});

/** What any server may send, whether or not its spec imports it: a status, and the usual details of one. */
export const STANDARD: Descriptors = {
  [NULL_VALUE]: { values: { NULL_VALUE: 0 } },
  [STATUS]: {
    fields: {
      code: { number: 1, type: "int32" },
      message: text(2),
      details: { number: 3, type: ANY, repeated: true },
    },
  },
  "google.rpc.BadRequest": { fields: { fieldViolations: repeated("BadRequest.FieldViolation") } },
  "google.rpc.BadRequest.FieldViolation": texts("field", "description", "reason"),
  "google.rpc.ErrorInfo": {
    fields: { reason: text(1), domain: text(2), metadata: { number: 3, type: "string", key: "string" } },
  },
  "google.rpc.Help": { fields: { links: repeated("Help.Link") } },
  "google.rpc.Help.Link": texts("description", "url"),
  "google.rpc.LocalizedMessage": texts("locale", "message"),
  "google.rpc.PreconditionFailure": { fields: { violations: repeated("PreconditionFailure.Violation") } },
  "google.rpc.PreconditionFailure.Violation": texts("type", "subject", "description"),
  "google.rpc.QuotaFailure": { fields: { violations: repeated("QuotaFailure.Violation") } },
  "google.rpc.QuotaFailure.Violation": texts("subject", "description"),
  "google.rpc.RequestInfo": texts("requestId"),
  "google.rpc.ResourceInfo": texts("resourceType", "resourceName", "owner", "description"),
  "google.rpc.RetryInfo": { fields: { retryDelay: { number: 1, type: DURATION } } },
};
