// The upstream of specs/users.proto, with its data in memory.
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { type handleUnaryCall, Server, ServerCredentials, status } from "@grpc/grpc-js";
import { load, type ServiceDefinition } from "@grpc/proto-loader";
import type { Service } from "./serve.js";

export const USERS_TOKEN = "demo-users-token";

interface Request {
  userId: string;
  remark: string;
  pageSize: number;
  pageToken: string;
}

const PROTO_FOLDERS = ["../../specs", "include"].map((path) => fileURLToPath(new URL(path, import.meta.url)));

export async function startUsers(port = 0): Promise<Service> {
  const users = [
    { userId: "u_10086", displayName: "Demo customer", phone: "555-0110", remark: "", points: "9007199254740993" },
    { userId: "u_20001", displayName: "Another customer", phone: "555-0111", remark: "", points: "120" },
  ];
  const logs = ["SUCCEEDED", "WRONG_PASSWORD", "SUCCEEDED"].map((outcome, index) => ({
    time: { seconds: Date.UTC(2025, 6, 8 - index, 9) / 1000 },
    address: "192.0.2.7",
    outcome,
  }));
  const answers: Record<string, (user: (typeof users)[number], request: Request) => object> = {
    GetUserInfo: (user) => user,
    UpdateUserRemark: (user, { remark }) => Object.assign(user, { remark }),
    GetUserLoginLogs(_, { pageSize, pageToken }) {
      const start = Number(pageToken);
      const end = start + (pageSize || 20);
      return { logs: logs.slice(start, end), nextPageToken: end < logs.length ? String(end) : "" };
    },
  };

  const handlers = Object.entries(answers).map(([name, answer]) => {
    const handle: handleUnaryCall<Request, object> = ({ request, metadata }, reply) => {
      const user = users.find(({ userId }) => userId === request.userId);
      if (metadata.get("authorization")[0] !== `Bearer ${USERS_TOKEN}`) {
        reply({ code: status.UNAUTHENTICATED, details: "The token is not valid." });
      } else if (!user) reply({ code: status.NOT_FOUND, details: `There is no user ${request.userId}.` });
      else reply(null, answer(user, request));
    };
    return [name, handle];
  });

  const server = new Server();
  const definitions = await load("users.proto", { includeDirs: PROTO_FOLDERS, defaults: true });
  server.addService(definitions["demo.users.v1.UserService"] as ServiceDefinition, Object.fromEntries(handlers));
  const bound = await promisify(server.bindAsync).call(server, `127.0.0.1:${port}`, ServerCredentials.createInsecure());
  return { url: `http://127.0.0.1:${bound}`, close: async () => server.forceShutdown() };
}
