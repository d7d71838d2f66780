import { join } from "node:path";
import { scratch } from "../support.js";
import { storeSuite } from "./suite/index.js";
import { releasedStore, upgradeSuite } from "./suite/upgrade.js";

storeSuite(() => join(scratch(), "reach.db"));
upgradeSuite(releasedStore);
