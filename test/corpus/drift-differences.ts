/** The pairs on which a tool's view differs from oasdiff's: Reach's worst level, and why. */
export const DIFFERENCES = {
  "path-parameter-renamed": ["breaking", "The parameter is an argument, so calls must use its new name."],
  "request-parameter-max-decreased": ["none", "The `maximum` is on a list of strings, where it refuses no value."],
  "request-parameter-type-changed": ["none", "The path has no place for this path parameter, so it is never sent."],
  "request-property-pattern-added": ["safe", "The property is `readOnly`, so it is in results and no argument."],
};
