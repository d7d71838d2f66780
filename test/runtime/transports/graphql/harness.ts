import { readFileSync } from "node:fs";
import { buildSchema, graphql } from "graphql";
import { connected, repository } from "../../../helpers/project.js";

export const TRACKER = readFileSync(repository("test/fixtures/graphql/tracker.graphql"), "utf8");
const schema = buildSchema(TRACKER);

export const ADA = { __typename: "User", id: "u1", name: "Ada", title: null };
export const ISSUE = { __typename: "Issue", id: "1", title: "Crash", state: "OPEN", author: ADA };

export const trackerSpecs = (overrides = {}, files = {}) => ({
  "tracker.graphql": TRACKER,
  "reach.overrides.yaml": { apis: { tracker: { defaults: { retry: false, approval: "none" }, ...overrides } } },
  ...files,
});

/** The sample API, run by graphql-js with these resolvers. */
export function tracker(rootValue, overrides = {}, files = {}) {
  const handler = ({ body }) => {
    const { query, variables } = JSON.parse(body);
    return graphql({ schema, rootValue, source: query, variableValues: variables });
  };
  return connected(trackerSpecs(overrides, files), { handler });
}

/** The sample API, behind a server that gives one fixed reply. */
export function answering(status, body, options = {}) {
  const handler = (_, response) =>
    response.writeHead(status).end(typeof body === "string" ? body : JSON.stringify(body));
  return connected(trackerSpecs(), { handler, ...options });
}
