import { join } from "node:path";
import { storeSuite } from "./suite/index.js";
import { scratch } from "./support.js";

storeSuite(() => join(scratch(), "reach.db"));
