import type { Transport } from "@modelcontextprotocol/client";
import type { Failure, Secrets } from "../../contract/transport.js";

/** The SDK's transport, which is not one of Reach's. */
export interface Wire extends Transport {
  /** What the server was given, and so may quote. */
  readonly secrets: Pick<Secrets, "values">;
  /** Why the server is gone, once it is. */
  ending?: string;
  terminateSession?(): Promise<void>;
}

/** Carries a failure of the connection up through the SDK. */
export class WireFailure extends Error {
  constructor(readonly failure: Failure) {
    super(failure.message);
  }
}
