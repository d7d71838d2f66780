import type { CallResult, Context, Reach } from "reach-gen/runtime";

/** Prints a call and its result, as a model would get it. */
export function show(
  title: string,
  name: string,
  args: unknown,
  { call_id: _, ...result }: CallResult<unknown, unknown>,
): void {
  const given = typeof args === "string" ? args : JSON.stringify(args);
  console.log(`\n${title}\n  > ${name} ${given}\n  < ${JSON.stringify(result)}`);
}

/** Gives a function that makes a call as a model would, and prints it. */
export function callsAsModel(reach: Reach, context: Context) {
  return async (title: string, tool_name: string, args: object): Promise<void> =>
    show(title, tool_name, args, await reach.invoke({ tool_name, arguments: args, context }));
}
