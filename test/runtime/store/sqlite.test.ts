import { join } from "node:path";
import { scratch } from "../support.js";
import { storeSuite } from "./suite/index.js";

storeSuite(() => join(scratch(), "reach.db"));
