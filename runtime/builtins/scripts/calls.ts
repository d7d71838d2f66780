import { CALL_TOOL, RUN_SCRIPT } from "../../contract/names.js";
import { type CallResult, Stop } from "../../contract/result.js";
import type { ConfirmHook } from "../../core/options.js";
import { arrive } from "../../core/pipeline/arrive.js";
import type { Arrival, Call } from "../../core/pipeline/call.js";
import { askAhead } from "../../core/pipeline/run.js";
import { approvalOf } from "../../core/policy/access.js";
import { fitValue } from "../../core/results/fit.js";
import { maskArguments } from "../../core/secrets/arguments.js";
import type { AskedWrite } from "../../store/approvals.js";
import type { Intent, Journal } from "./journal.js";
import type { Ledger } from "./ledger.js";
import type { ScriptRequest } from "./sandbox/messages.js";

export const RERUN = "This same script ran a moment ago, and made its writes.";

/** As much of a write's arguments as `writes` shows. */
const MAX_SHOWN_BYTES = 300;

/** How a script's call ended. With none of the three it was held back. */
export interface Outcome {
  request: ScriptRequest;
  result?: CallResult;
  /** It waits for a yes. */
  asked?: AskedWrite;
  skipped?: true;
}

export interface CallSettings {
  skipRepeats: boolean;
  /** Only find out what needs a yes: make plain reads, and nothing else. */
  isAhead: boolean;
}

/** A script's only way out: each of its calls goes through the pipeline, as its caller's own. */
export class ScriptCalls {
  /** The time that people have taken to answer, which is not the script's. */
  waitedMs = 0;
  #lastQuestion: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly call: Call,
    private readonly journal: Journal,
    private readonly ledger: Ledger,
    private readonly settings: CallSettings,
  ) {}

  /** `outcome` learns what the pipeline says beside the result. */
  arrivalOf(outcome: Outcome): Arrival {
    const { call, journal, settings } = this;
    const { seq, tool: tool_name, args } = outcome.request;
    const context = { ...call.context, idempotency_key: this.ledger.keyOf(seq) };
    const options = { signal: call.signal, confirm: this.#confirm };
    const script: Arrival["script"] = {
      runId: journal.id,
      repeatsRun: journal.state.repeats,
      hold(write) {
        const isRerun = write.cause === `repeat ${journal.state.repeats}`;
        outcome.asked = isRerun ? { ...write, detail: { ...write.detail, reason: RERUN } } : write;
      },
      skipRepeat() {
        if (settings.skipRepeats) outcome.skipped = true;
        return settings.skipRepeats;
      },
    };
    const { signalOnceClaimed, delegation } = call;
    const arrival = arrive(call.services, { tool_name, arguments: args, context }, true, options, call.registry);
    if (call.registry.get(tool_name)?.tool.audit === "metadata") call.trail.metadataOnly = true;
    return { ...arrival, signalOnceClaimed, delegation, parent: call, script };
  }

  /** Throws if a write's intent cannot be saved. It is not sent then. */
  async make(request: ScriptRequest): Promise<Outcome> {
    const { call, ledger } = this;
    const outcome: Outcome = { request };
    const inner = this.arrivalOf(outcome);
    const entry = call.registry.get(request.tool);
    if (entry?.builtin && [RUN_SCRIPT, CALL_TOOL].includes(request.tool)) {
      const { error } = new Stop("invalid_arguments", `A script cannot call ${request.tool}. Call the tool itself.`);
      return { request, result: { ok: false, error, call_id: call.id } };
    }
    const isWrite = entry !== undefined && entry.tool.effect !== "read";
    if (this.settings.isAhead && entry && (isWrite || approvalOf(entry.tool) !== "none")) {
      await askAhead(inner);
      return outcome;
    }

    const isResumed = ledger.has(request.seq);
    if (isWrite && !isResumed) {
      const given = inner.taken instanceof Stop ? {} : maskArguments(entry, inner.taken, "caller").masked;
      const { value, cuts } = fitValue(given, MAX_SHOWN_BYTES);
      const write = { tool: request.tool, arguments: value, ...(cuts.length > 0 && { shortened: true as const }) };
      const intent: Intent = { kind: "intent", seq: request.seq, write };
      this.journal.entries.push(intent);
      await this.journal.save();
      ledger.open(intent);
    }
    const result = await call.services.run(inner);
    call.trail.sensitive = [...new Set([...call.trail.sensitive, ...inner.trail.sensitive])];
    call.trail.metadataOnly ||= inner.trail.metadataOnly;
    // A refusal today says nothing of what an earlier call did with the same write.
    if (isResumed && !result.ok && result.error.code !== "outcome_unknown") await ledger.refresh(request.seq);
    else ledger.close(request.seq, result, outcome.skipped);
    return { ...outcome, result };
  }

  /** The host's hook, one question at a time. */
  readonly #confirm: ConfirmHook = (request) => {
    const confirm = this.call.confirm ?? this.call.services.options.confirm;
    const answer = this.#lastQuestion.then(async () => {
      const began = performance.now();
      try {
        return request.signal?.aborted ? undefined : await confirm?.(request);
      } finally {
        this.waitedMs += performance.now() - began;
      }
    });
    this.#lastQuestion = answer.catch(() => {});
    return answer;
  };
}
