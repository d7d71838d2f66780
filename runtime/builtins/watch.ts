import { leaseMsOf } from "../core/pipeline/call.js";
import type { Services } from "../core/services.js";
import { StoreError } from "../store/database.js";

/** Does some work on the store again and again, for as long as the Reach is open. It keeps no process alive. */
export function watch(services: Services, work: () => Promise<void>, pauseMs = leaseMsOf(services)): void {
  const { pending } = services;
  const look = async (): Promise<void> => {
    try {
      await work();
    } catch (error) {
      // Calls report a store that cannot be used. Even a missing key may come back.
      if (!(error instanceof StoreError)) services.report(error);
    }
    later();
  };
  const later = (): void => void setTimeout(() => pending.isClosing || pending.add(look()), pauseMs).unref();
  later();
}
