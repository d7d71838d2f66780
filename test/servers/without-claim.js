// Preloaded into a process to take the claim step out: every write is sent without being claimed first.
import { Claim } from "../../dist/runtime/core/pipeline/claim.js";

// The bundle has a Claim of its own.
globalThis.unbundled = await import("../../dist/runtime/reach.js");

Claim.prototype.take = async function () {
  this.call.trail.claim = this;
  return true;
};
Claim.prototype.renew = async () => true;
