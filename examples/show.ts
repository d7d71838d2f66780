import type { CallResult } from "reach-gen/runtime";

/** Prints a call and its result, as a model would get it. */
export function show(
  title: string,
  name: string,
  args: unknown,
  { call_id: _, ...result }: CallResult<unknown, unknown>,
): void {
  console.log(`\n${title}\n  > ${name} ${JSON.stringify(args)}\n  < ${JSON.stringify(result)}`);
}
