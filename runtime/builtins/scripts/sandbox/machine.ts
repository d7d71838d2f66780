import { JSException, type JSValueHandle, QuickJS, type QuickJSOptions } from "quickjs-wasi";
import type { ScriptLimits } from "../../../core/options.js";
import { clip } from "../../../util/text.js";
import { GUEST } from "./guest.js";
import { type Limit, type Progress, SCRIPT_FILE, type ToSandbox } from "./messages.js";

const MAX_LOG_LENGTH = 4000;
const MAX_MESSAGE_LENGTH = 2000;
const MAX_NAME_LENGTH = 200;

/** One run's VM. It has no clock, randomness or I/O of its own, so the same messages always lead to the same calls. */
export class Machine {
  #vm!: QuickJS;
  #guest?: JSValueHandle;
  #progress: Omit<Progress, "memoryBytes" | "computeMs"> = { calls: [], logs: [] };
  #deadline = Number.POSITIVE_INFINITY;
  readonly #used = { computeMs: 0, calls: 0, dataBytes: 0, logLength: 0 };

  private constructor(
    private readonly limits: ScriptLimits,
    private now: number,
  ) {}

  static async create(
    engine: Pick<QuickJSOptions, "wasm" | "extensions">,
    { limits, seed }: ToSandbox & { type: "start" },
  ): Promise<Machine> {
    // QuickJS seeds Math.random from the clock, once, when it starts.
    const machine = new Machine(limits, seed);
    const options: QuickJSOptions = {
      ...engine,
      memoryLimit: limits.memoryBytes,
      timezoneOffset: 0,
      wasi: (memory) => ({
        clock_time_get(_clock: number, _precision: bigint, pointer: number) {
          new DataView(memory.buffer).setBigUint64(pointer, BigInt(machine.now) * 1_000_000n, true);
          return 0;
        },
      }),
      interruptHandler: () => machine.#mustStop(),
      onUnhandledRejection: (promise, reason, isHandled) => machine.#track(promise, reason, isHandled),
    };
    machine.#vm = await QuickJS.create(options);
    return machine;
  }

  start(js: string, now: number): Progress {
    return this.#advance(now, (vm) => {
      const host = Object.entries(this.#hostFunctions()).map(([name, each]) => vm.newFunction(name, each));
      this.#guest = vm.callFunction(vm.evalCode(GUEST, "reach"), vm.undefined, ...host);
      vm.evalCode(js, SCRIPT_FILE).dispose();
      this.#callGuest("start");
    });
  }

  deliver(seq: number, json: string, now: number): Progress {
    return this.#advance(now, (vm) => {
      if (this.#spend("dataBytes", json.length))
        vm.newString(json).consume((text) => this.#callGuest("deliver", vm.newNumber(seq), text));
    });
  }

  #advance(now: number, work: (vm: QuickJS) => void): Progress {
    const began = performance.now();
    this.now = now;
    this.#deadline = began + this.limits.computeMs - this.#used.computeMs;
    this.#progress = { calls: [], logs: [] };
    try {
      work(this.#vm);
      while (!this.#mustStop() && this.#vm.executePendingJobs(100) > 0);
      if (!this.#progress.exceeded) this.#callGuest("reportUnhandled");
    } catch (error) {
      this.#crash(error);
    }
    this.#used.computeMs += performance.now() - began;
    return { ...this.#progress, memoryBytes: this.#vm.getLinearMemorySize(), computeMs: this.#used.computeMs };
  }

  /** For what the script's own code cannot catch. */
  #crash(error: unknown): void {
    const { name, message, stack = "" } = error as Error;
    const trace = error instanceof JSException ? clip(stack, MAX_MESSAGE_LENGTH) : "";
    if (this.#progress.exceeded) this.#progress.exceeded.stack = trace;
    else if (/out of memory|alloc/i.test(message)) this.#progress.exceeded = { limit: "memoryBytes", stack: trace };
    else this.#progress.thrown = { message: clip(`${name}: ${message}`, MAX_MESSAGE_LENGTH), stack: trace };
  }

  #exceed(limit: Limit): void {
    this.#progress.exceeded ??= { limit, stack: "" };
  }

  #mustStop(): boolean {
    if (performance.now() > this.#deadline) this.#exceed("computeMs");
    return this.#progress.exceeded !== undefined;
  }

  #spend(limit: "calls" | "dataBytes", amount: number): boolean {
    this.#used[limit] += amount;
    if (this.#used[limit] > this.limits[limit]) this.#exceed(limit);
    return this.#progress.exceeded === undefined;
  }

  #callGuest(name: string, ...args: JSValueHandle[]): void {
    const vm = this.#vm;
    this.#guest?.getProp(name).consume((method) => vm.callFunction(method, vm.undefined, ...args).dispose());
  }

  #track(promise: JSValueHandle, reason: JSValueHandle, isHandled: boolean): void {
    if (!this.#progress.exceeded) this.#callGuest("track", promise, reason, isHandled ? this.#vm.true : this.#vm.false);
  }

  /** In the order of the guest's parameters. */
  #hostFunctions() {
    const vm = this.#vm;
    const text = (handle?: JSValueHandle) => handle?.toString() ?? "";
    const isTrue = (handle?: JSValueHandle) => text(handle) === "true";
    return {
      call: (...[tool, json, paged]: JSValueHandle[]) => {
        const [seq, args] = [this.#used.calls, text(json)];
        if (this.#spend("calls", 1) && this.#spend("dataBytes", args.length))
          this.#progress.calls.push({ seq, tool: clip(text(tool), MAX_NAME_LENGTH), args, paged: isTrue(paged) });
        return vm.newNumber(seq);
      },
      log: (...[line]: JSValueHandle[]) => {
        const room = MAX_LOG_LENGTH - this.#used.logLength;
        if (room <= 0) return vm.undefined;
        const shown = clip(text(line), room);
        // With its quotes and comma, so that empty lines count too.
        this.#used.logLength += shown.length + 3;
        this.#progress.logs.push(shown, ...(this.#used.logLength >= MAX_LOG_LENGTH ? ["No more is logged."] : []));
        return vm.undefined;
      },
      finish: (...[value]: JSValueHandle[]) => {
        const json = !value || value.isUndefined ? undefined : text(value);
        if (json && Buffer.byteLength(json) > this.limits.outputBytes) this.#exceed("outputBytes");
        else this.#progress.returned = { json };
        return vm.undefined;
      },
      fail: (...[message, stack, call, isUnhandled]: JSValueHandle[]) => {
        const seq = call?.toNumber() ?? -1;
        this.#progress[isTrue(isUnhandled) ? "unhandled" : "thrown"] = {
          message: clip(text(message), MAX_MESSAGE_LENGTH),
          stack: clip(text(stack), MAX_MESSAGE_LENGTH),
          seq: seq >= 0 ? seq : undefined,
        };
        return vm.undefined;
      },
    };
  }

  dispose(): void {
    this.#vm.dispose();
  }
}
