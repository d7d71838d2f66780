// A meeting assistant, whose tools speak GraphQL.
import { createReach } from "reach-gen/runtime";
import { catalog, sendEmail } from "../generated/index.js";
import { converse } from "./converse.js";
import { startMeetings } from "./services/meetings.js";
import { callsAsModel, show } from "./show.js";

const meetings = await startMeetings();
const reach = createReach({ catalog, store: ":memory:", urls: { meetings: meetings.url } });
const context = { user_id: "u_10086", roles: ["employee"], session_id: crypto.randomUUID() };

await converse(reach, context, {
  system: "You are a meeting assistant. Today is 2025-07-08, and all times are UTC. Look facts up before you write.",
  prompt: "Check that my weekly review is in Cedar, and email team@example.com how many seats the room has.",
  script: [
    () => ({ list_schedule: { first: 1 }, get_meeting_room: { room: "CEDAR" } }),
    (data) => {
      const body = `We meet in Cedar at ten. It has ${data.get_meeting_room?.seats} seats.`;
      return { send_email: { to: ["team@example.com"], subject: "Weekly review", body } };
    },
    (data) => `The review is in Cedar at ten. I told the team in email ${data.send_email?.message_id}.`,
  ],
});

await callsAsModel(reach, context)("Refused: there is no such room.", "get_meeting_room", { room: "CEDER" });
const email = { to: ["someone@example.org"], subject: "Weekly review", body: "We meet in Cedar at ten." };
const failed = await reach.call(sendEmail, email, context, { confirm: () => true });
show("Failed: the reply is a 200, but its payload lists an error.", sendEmail.name, email, failed);

await reach.close();
await meetings.close();
