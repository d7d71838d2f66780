import { Stop } from "../../contract/result.js";
import { unlessAborted, withDeadline } from "../../util/signals.js";
import { type Call, cancelled, requestOf, timeoutOf } from "./call.js";
import { denied } from "./permissions.js";

/** Asks the host's own rules. A hook that fails or hangs denies. */
export async function askHost(call: Call): Promise<void> {
  const { authorize } = call.services.options;
  if (authorize === undefined || call.builtin) return;
  const late = () => new Error(`The authorize hook did not answer for ${call.tool.name} in time.`);
  const answer = await withDeadline(timeoutOf(call.tool), call.signal, (signal) =>
    unlessAborted(authorize({ ...requestOf(call), signal }), signal, late),
  ).catch((error: unknown) => {
    if (call.signal?.aborted) throw cancelled();
    call.services.report(error);
    throw new Stop("denied", "The host's rules could not be checked, so nothing was done. Tell the user.").by(
      "host:error",
    );
  });
  const { allow, reason, rule = "authorize" } = typeof answer === "object" && answer ? answer : { allow: answer };
  if (allow !== true)
    throw denied(reason?.replace(/[^.!?。]$/, "$&.") ?? "The host's rules do not allow this call.", `host:${rule}`);
  call.trail.rules.push(`host:${rule}`);
}
