import { serve } from "./upstream.js";

/** A response of Chat Completions: text, a list of `[name, arguments, id?]`, or a whole message. */
export function completion(turn, finish_reason = Array.isArray(turn) ? "tool_calls" : "stop") {
  const callOf = ([name, args = {}, id = crypto.randomUUID()]) => ({
    id,
    type: "function",
    function: { name, arguments: typeof args === "string" ? args : JSON.stringify(args) },
  });
  const said = Array.isArray(turn) ? { content: null, tool_calls: turn.map(callOf) } : turn;
  const message = { role: "assistant", ...(typeof said === "string" ? { content: said } : said) };
  const usage = { prompt_tokens: 100, completion_tokens: 10 };
  return { id: crypto.randomUUID(), model: "scripted", choices: [{ index: 0, message, finish_reason }], usage };
}

/** A model that plays these turns, and then repeats the last. */
export function plays(...turns) {
  const requests = [];
  const model = async (request) => completion(turns[Math.min(requests.push(request), turns.length) - 1]);
  return Object.assign(model, { requests });
}

/** A loopback endpoint that plays these turns, and then repeats the last. A function gets the request and the response. */
export async function scriptedEndpoint(...turns) {
  const bodies = [];
  const server = await serve(async (request, response) => {
    const next = turns[Math.min(bodies.length, turns.length - 1)];
    bodies.push(JSON.parse(request.body.toString()));
    const turn = typeof next === "function" ? await next(bodies.at(-1), response) : next;
    return turn === undefined || turn === response || turn.choices ? turn : completion(turn);
  });
  const endpoint = `${server.url}/v1`;
  return {
    endpoint,
    bodies,
    requests: server.requests,
    env: { REACH_MODEL_ENDPOINT: endpoint, REACH_MODEL: "scripted" },
  };
}

/** The tool results in a request to the model. */
export const resultsIn = ({ messages }) =>
  messages.filter(({ role }) => role === "tool").map(({ content }) => JSON.parse(content));
