// The calls that fill the demo's console. Each is made as a model's, through the whole pipeline.
import type { CallResult, Context, Reach } from "reach-gen/runtime";
import type { FlakyProxy } from "./flaky.js";
import { PEOPLE } from "./team.js";

const [ORDER, OTHER_ORDER] = ["2025070812345678", "2025070887654321"];
const HOUR_MS = 3_600_000;
/** For each of the last 24 hours. */
const CONVERSATIONS = [5, 4, 3, 2, 1, 1, 1, 2, 2, 4, 6, 8, 9, 8, 7, 8, 10, 11, 9, 8, 7, 6, 5, 4];

/** Gives a function that makes a call in a new conversation. */
function converse(reach: Reach, person: Context, user_message: string) {
  const context = { ...person, user_message, session_id: crypto.randomUUID(), trace_id: crypto.randomUUID() };
  return (tool_name: string, args: object = {}) => reach.invoke({ tool_name, arguments: args, context });
}

function approvalIn(result: CallResult): string {
  if (result.ok || !result.error.approval_id) throw new Error(`This call should wait: ${JSON.stringify(result)}`);
  return result.error.approval_id;
}

const TOPICS: ((reach: Reach, turn: number) => Promise<unknown>)[] = [
  (reach) => converse(reach, PEOPLE.customer, "Where is my order?")("get_order", { order_id: ORDER, view: "detailed" }),
  async (reach) => {
    const call = converse(reach, { ...PEOPLE.customer, user_id: "u_20001" }, "Can I still return the lamp?");
    await call("get_order", { order_id: OTHER_ORDER });
    await call("check_return_policy", { order_id: OTHER_ORDER });
  },
  (reach) => converse(reach, PEOPLE.employee, "Is Cedar free today?")("get_meeting_room", { room: "CEDAR" }),
  (reach) => converse(reach, PEOPLE.customer, "How many points do I have?")("get_user_info", { user_id: "u_10086" }),
  (reach, turn) =>
    converse(
      reach,
      PEOPLE.customer,
      "And my other order?",
    )("get_order", {
      order_id: [ORDER, OTHER_ORDER, "2025"][turn % 3],
    }),
  (reach) => converse(reach, PEOPLE.supervisor, "What are the terms?")("check_return_policy", { order_id: ORDER }),
  (reach) => converse(reach, PEOPLE.employee, "What is on today?")("list_schedule"),
];

/** Records take their time from `Date.now`, so the demo turns that back for each conversation. */
export async function playDay(reach: Reach): Promise<void> {
  const realNow = Date.now;
  let turn = 0;
  try {
    for (const [hour, conversations] of CONVERSATIONS.entries()) {
      for (let at = 0; at < conversations; at++) {
        const hoursAgo = CONVERSATIONS.length - hour - (at + 0.5) / conversations;
        Date.now = () => realNow() - Math.round(hoursAgo * HOUR_MS);
        await TOPICS[++turn % TOPICS.length]?.(reach, turn);
      }
    }
  } finally {
    Date.now = realNow;
  }
}

/** Makes a call that waits for approval. Once that is answered it makes the call again, as an assistant would. */
async function leaveWaiting(reach: Reach, call: () => Promise<CallResult>): Promise<string> {
  const id = approvalIn(await call());
  const timer = setInterval(async () => {
    if ((await reach.approval(id))?.state === "pending") return;
    clearInterval(timer);
    const result = await call();
    console.log(
      `The assistant tried again, and got: ${result.ok ? JSON.stringify(result.data) : result.error.message}`,
    );
  }, 1000);
  return id;
}

const SCRIPT = `
const orders = ["${ORDER}", "${OTHER_ORDER}"];
return Promise.all(orders.map(async (order_id) => {
  const { product } = await tools.get_order({ order_id });
  return tools.create_refund_ticket({ order_id, reason: "late", note: product + " came late in the July delay." });
}));`;

/** Leaves a refund, a `dual` and a script that wait for approval, and a write in doubt. */
export async function leaveWork(reach: Reach, shop: FlakyProxy): Promise<void> {
  const { customer, supervisor, secondSupervisor, thirdSupervisor } = PEOPLE;

  const notice = { channel: "email", text: "Your parcel was delivered to the front door." };
  const notify = converse(reach, customer, "Please email me that it was delivered.");
  await reach.approve(approvalIn(await notify("send_message", notice)), customer);
  shop.loseNextReply();
  await notify("send_message", notice);

  const refund = converse(reach, customer, "The headphones arrived with a cracked band. I want my money back.");
  await refund("get_order", { order_id: ORDER });
  await refund("check_return_policy", { order_id: ORDER });
  const ticket = { order_id: ORDER, reason: "damaged", note: "The band is cracked." };
  await leaveWaiting(reach, () => refund("create_refund_ticket", ticket));

  const remove = converse(reach, thirdSupervisor, "The lamp order was entered twice. Delete this one.");
  await reach.approve(await leaveWaiting(reach, () => remove("delete_order", { id: OTHER_ORDER })), secondSupervisor);

  const batch = converse(reach, supervisor, "Open refund tickets for everything that came late in July.");
  await leaveWaiting(reach, () => batch("run_script", { code: SCRIPT }));
}
