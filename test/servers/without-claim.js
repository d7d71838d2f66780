// Preloaded into a process to take the claim step out: every write is sent without being claimed first.
import { importSource } from "../../scripts/import-source.js";

// dist/ does not export its Claim.
globalThis.unbundled = await importSource("runtime/reach.ts", "runtime/core/pipeline/claim.ts");
const { Claim } = globalThis.unbundled;

Claim.prototype.take = async function () {
  this.call.trail.claim = this;
  return true;
};
Claim.prototype.renew = async () => true;
