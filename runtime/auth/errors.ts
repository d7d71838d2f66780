import { type Failure, Refusal } from "../contract/transport.js";

/** The token endpoint is down or slow. Nothing was sent to the API, so `failure` can stand for the attempt. */
export class TokenUnavailable extends Refusal {
  constructor(readonly failure: Failure) {
    super("misconfigured", failure.message);
  }
}

/** The token endpoint said no. `reason` is its OAuth error code, such as `invalid_grant`, if it gave one. */
export class TokenRefused extends Refusal {
  constructor(
    message: string,
    readonly reason?: string,
  ) {
    super("misconfigured", message);
  }
}
