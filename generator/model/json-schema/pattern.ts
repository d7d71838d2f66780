function compiles(pattern: string): boolean {
  try {
    return Boolean(new RegExp(pattern, "u"));
  } catch {
    return false;
  }
}

const ANCHORS: Readonly<Record<string, string>> = { A: "^", z: "$", Z: "$" };

/** The pattern as JSON Schema's dialect spells it, or undefined if that dialect cannot say it. */
export function portablePattern(source: string): string | undefined {
  const [, literal, flags] = /^\/(\^.*|.*\$)\/([a-z]*)$/s.exec(source) ?? [];
  // Other dialects give these a meaning that JavaScript would silently read as something else.
  if (/[ix]/.test(flags ?? "") || /\[:[a-z]+:\]|\[[^[\]]*&&/.test(source)) return undefined;
  const pattern = literal ?? source;
  if (compiles(pattern)) return pattern;
  const repaired = pattern
    .replace(/\\(.)/gsu, (whole, character: string) => {
      if (/[\w^$\\.*+?()[\]{}|/]/.test(character) && character !== "_") return ANCHORS[character] ?? whole;
      return character === "-" ? "\\x2d" : character;
    })
    .replace(/(\\[wds])-(?!\])/gi, "$1\\x2d");
  return compiles(repaired) ? repaired : undefined;
}
