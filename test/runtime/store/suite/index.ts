import { describe } from "vitest";
import { notices } from "../../builtins/notices-suite.js";
import { consoleScreens } from "../../integrations/console/suite.js";
import { approvals } from "./approvals.js";
import { audit } from "./audit.js";
import { claims } from "./claims.js";
import { doubts } from "./doubts.js";
import { grants } from "./grants.js";
import { harnessFor } from "./harness.js";
import { limits } from "./limits.js";
import { repeats } from "./repeats.js";
import { scripts } from "./scripts.js";
import { storedResults } from "./stored-results.js";
import { tenants } from "./tenants.js";
import { upkeep } from "./upkeep.js";

/** Everything that depends on the store. `newStore` gives the location of an empty one. */
export function storeSuite(newStore) {
  for (const [name, part] of Object.entries({
    approvals,
    grants,
    scripts,
    repeats,
    doubts,
    limits,
    storedResults,
    audit,
    tenants,
    claims,
    upkeep,
    notices,
    consoleScreens,
  })) {
    describe(name, () => part(harnessFor(newStore)));
  }
}
