// Run after changing the overrides' keys. A test fails while the file is out of date.
import { writeFileSync } from "node:fs";
import { overridesJsonSchema } from "../dist/generator/config/schema.js";

writeFileSync("overrides.schema.json", `${JSON.stringify(overridesJsonSchema(), null, 2)}\n`);
