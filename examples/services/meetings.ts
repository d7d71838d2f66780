// The upstream of specs/meetings.graphql, with its data in memory.
import { readFileSync } from "node:fs";
import { buildSchema, graphql } from "graphql";
import { type Service, serveJson } from "./serve.js";

const SEATS: Record<string, number> = { MAPLE: 4, CEDAR: 8, SEQUOIA: 20 };

const MEETINGS = [
  { id: "m1", userId: "u_10086", title: "Weekly review", room: "CEDAR", hour: 10 },
  { id: "m2", userId: "u_20001", title: "Interview", room: "CEDAR", hour: 13 },
  { id: "m3", userId: "u_10086", title: "Planning", room: "MAPLE", hour: 15 },
].map((one) => ({ ...one, startsAt: `2025-07-08T${one.hour}:00:00Z`, endsAt: `2025-07-08T${one.hour + 1}:00:00Z` }));

export async function startMeetings(port = 0): Promise<Service> {
  const schema = buildSchema(readFileSync(new URL("../../specs/meetings.graphql", import.meta.url), "utf8"));
  let emails = 0;
  const rootValue = {
    meetingRoom: ({ room }: { room: string }) => ({
      id: room,
      name: room,
      seats: SEATS[room],
      hasScreen: room !== "MAPLE",
      bookings: MEETINGS.filter((one) => one.room === room),
    }),
    schedule({ userId, from, first, after }: { userId: string; from?: string; first?: number; after?: string }) {
      const all = MEETINGS.filter((one) => one.userId === userId && new Date(one.startsAt) >= new Date(from ?? 0));
      const rest = all.slice(all.findIndex(({ id }) => id === after) + 1);
      const nodes = rest.slice(0, first ?? rest.length);
      return { nodes, pageInfo: { hasNextPage: nodes.length < rest.length, endCursor: nodes.at(-1)?.id } };
    },
    sendEmail({ input }: { input: { to: string[] } }) {
      const outside = input.to.filter((address) => !address.endsWith("@example.com"));
      const userErrors = outside.map((address) => ({ field: "to", message: `${address} is outside the company.` }));
      return { messageId: outside.length === 0 ? `E-${++emails}` : null, userErrors };
    },
  };
  const service = await serveJson(port, async (_, { query, variables }) => [
    200,
    await graphql({ schema, rootValue, source: String(query), variableValues: Object(variables) }),
  ]);
  return { ...service, url: `${service.url}/graphql` };
}
