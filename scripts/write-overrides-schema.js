// Run after changing the overrides' keys. A test fails while the file is out of date.
import { writeFileSync } from "node:fs";
import { importSource } from "./import-source.js";

const { overridesJsonSchema } = await importSource("generator/config/schema.ts");

writeFileSync("overrides.schema.json", `${JSON.stringify(overridesJsonSchema(), null, 2)}\n`);
