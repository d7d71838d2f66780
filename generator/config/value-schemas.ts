import { z } from "zod";
import { NAME_PATTERN } from "../../runtime/contract/names.js";
import { parsePath } from "../../runtime/util/path.js";

// The kinds of value that the overrides and a tools file are made of.

export const text = z.string().min(1);
export const count = z.int().positive();
export const size = z.int().nonnegative();
export const name = z
  .string()
  .regex(NAME_PATTERN, "Use letters, digits and underscores, at most 64, and no digit first.");
export const variable = z.string().regex(/^[A-Za-z_]\w*$/, "Give the name of an environment variable, not its value.");
export const headerName = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, "This is not a valid header name.");
export const headerValue = z.string().regex(/^[ -~]*$/, "A header can hold only printable ASCII.");
export const url = z
  .url({ protocol: /^https?$/, error: "Give a whole URL that begins with http:// or https://." })
  .refine((address) => !/^[^/]*\/\/[^/]*@/.test(address), "Keep credentials out of this file: use auth.");
export const path = text.superRefine((value, context) => {
  try {
    parsePath(value);
  } catch (error) {
    context.addIssue({ code: "custom", message: (error as Error).message });
  }
});
/** A key with nothing under it is null in YAML. */
export const orEmpty = <T extends z.ZodType>(schema: T) => schema.nullish().transform((value) => value ?? undefined);

/** How a program is started, beside its arguments. */
export const programKeys = {
  cwd: text.describe("Relative to the working directory.").optional(),
  env: z
    .record(variable, z.union([z.string(), z.int(), z.boolean()]).transform(String))
    .describe("Fixed variables. They are written into the generated code.")
    .optional(),
  secret_env: z.array(variable).describe("Variables that are passed on from Reach's own environment.").optional(),
};
