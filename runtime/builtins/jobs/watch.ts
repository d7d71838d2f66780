import { leaseMsOf } from "../../core/pipeline/call.js";
import type { Services } from "../../core/services.js";
import { StoreError } from "../../store/database.js";

/** Looks for abandoned jobs for as long as the Reach is open. */
export function watchJobs(services: Services): void {
  const { pending } = services;
  const look = async (): Promise<void> => {
    try {
      await (await import("./recover.js")).recoverAll(services);
    } catch (error) {
      // Calls report a store that cannot be used. One that is closed stays so.
      if (!(error instanceof StoreError)) services.report(error);
      else if (error.permanent) return;
    }
    later();
  };
  const later = (): void =>
    void setTimeout(() => pending.isClosing || pending.add(look()), leaseMsOf(services)).unref();
  later();
}
