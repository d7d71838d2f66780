import type { JSONRPCMessage, Transport } from "@modelcontextprotocol/client";
import type { Attempt, Failure, Secrets } from "../../contract/transport.js";
import { readJson, type ValueBudget } from "../../net/values.js";
import { isRecord } from "../../util/json.js";

/** What a wire must know of a call, and the SDK does not pass on. */
export interface CallTerms extends Pick<Attempt, "mayBegin"> {
  isWrite: boolean;
}

/** The SDK's transport, which is not one of Reach's. */
export interface Wire extends Transport {
  /** What the server was given, and so may quote. */
  readonly secrets: Pick<Secrets, "values">;
  /** Why the server is gone, once it is. */
  ending?: string;
  /** It was stopped for the size of a message, which another attempt would get too. */
  isOverLimit?: boolean;
  /** Runs a call, which must add the given headers to its request. */
  during<T>(terms: CallTerms, call: (headers: Attempt["headers"]) => Promise<T>): Promise<T>;
  terminateSession?(): Promise<void>;
}

/** Carries a failure of the connection up through the SDK. */
export class WireFailure extends Error {
  constructor(readonly failure: Failure) {
    super(failure.message);
  }
}

/** Undefined for other text, such as the banners and logs that servers print. Throws TooManyValues. */
export function messageIn(text: string, budget?: ValueBudget): JSONRPCMessage | undefined {
  const value = /^\s*\{/.test(text) ? readJson(text, budget) : undefined;
  return isRecord(value) && value.jsonrpc === "2.0" ? (value as JSONRPCMessage) : undefined;
}
