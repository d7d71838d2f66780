// Preloaded into a process to take the claim step out: every write is sent without being claimed first.
import { Claim } from "../../dist/runtime/pipeline/claim.js";

Claim.prototype.take = async function () {
  this.call.trail.claim = this;
  return true;
};
Claim.prototype.renew = async () => true;
