import { takeArguments } from "../contract/validation/intake.js";
import { type KeyPath, lineFinder, Positions } from "../util/files/positions.js";
import { readText } from "../util/files/read.js";
import { isYamlError, loadYaml } from "../util/files/yaml.js";

const MAX_MIB = 16;

/** An operator's YAML file. An error names the file and the line, and quotes none of it, since it may hold a key. */
export function readYaml(file: string): { value: unknown; lineOf(path: KeyPath): number } {
  const source = readText(file, MAX_MIB);
  let value: unknown;
  try {
    value = loadYaml(source, "spelled");
    // It holds the limits on size and nesting, which aliases could otherwise pass.
    takeArguments({ value });
  } catch (error) {
    if (isYamlError(error)) {
      const hint = error.mark?.snippet?.includes("\u00a0") ? " Replace the no-break space near it." : "";
      throw new Error(`${file}:${(error.mark?.line ?? 0) + 1}: Invalid YAML: ${error.reason}.${hint}`);
    }
    throw new Error(`${file}: With its aliases expanded it has over 100,000 values or 64 levels. Split or flatten it.`);
  }
  let positions: Positions | undefined;
  const positionAt = lineFinder(source);
  const lineOf = (path: KeyPath): number => {
    positions ??= new Positions(source);
    return positionAt(positions.offsetOf(path)).line;
  };
  return { value, lineOf };
}
