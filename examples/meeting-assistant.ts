// The meeting assistant's tools, which speak GraphQL.
import { createReach } from "reach-gen/runtime";
import { catalog, sendEmail } from "../generated/index.js";
import { startMeetings } from "./services/meetings.js";
import { modelOf, show } from "./show.js";

const meetings = await startMeetings();
const reach = createReach({ catalog, store: ":memory:", urls: { meetings: meetings.url } });
const context = { user_id: "u_10086", roles: ["employee"], session_id: crypto.randomUUID() };
const asModel = modelOf(reach, context);

await asModel("Over GraphQL, selecting only the result_shape:", "get_meeting_room", { room: "CEDAR" });
await asModel("Refused: there is no such room.", "get_meeting_room", { room: "CEDER" });
await asModel("The user's own schedule, a page at a time:", "list_schedule", { first: 1 });

for (const [title, to] of [
  ["A mutation that the user confirmed:", "team@example.com"],
  ["Failed: the reply is a 200, but its payload lists an error.", "someone@example.org"],
] as const) {
  const email = { to: [to], subject: "Weekly review", body: "We meet in Cedar at ten." };
  show(title, sendEmail.name, email, await reach.call(sendEmail, email, context, { confirm: () => true }));
}

await reach.close();
await meetings.close();
