import { ChannelCredentials, Client } from "@grpc/grpc-js";
import type { Api } from "../../contract/index.js";
import { readTls } from "../../net/tls.js";
import { cached } from "../../util/values.js";

/** Where an API's calls go. */
export interface Endpoint {
  origin: string;
  /** Connects if need be. */
  client(): Client;
  /** Forgets a client that could not connect, which would otherwise wait ever longer before trying again. */
  discard(client: Client): void;
}

/** One connection for each API and address. */
export class Channels {
  readonly #endpoints = new WeakMap<Api, Map<string, Endpoint>>();
  readonly #open = new Set<Client>();

  constructor(private readonly maxReplyBytes: number) {}

  /** Throws a Refusal if the API's `tls` files cannot be used. */
  endpoint(api: Api, url: URL): Endpoint {
    const ofApi = cached(this.#endpoints, api, () => new Map<string, Endpoint>());
    return cached(ofApi, url.origin, () => this.#create(api, url));
  }

  close(): void {
    for (const client of this.#open) client.close();
    this.#open.clear();
  }

  #create(api: Api, { protocol, hostname, port, origin }: URL): Endpoint {
    const isPlain = protocol === "http:";
    const credentials = isPlain
      ? ChannelCredentials.createInsecure()
      : ChannelCredentials.createFromSecureContext(readTls(api).own);
    const options = {
      // Only the pipeline may send a request twice, whatever a DNS record asks for.
      "grpc.enable_retries": 0,
      "grpc.service_config_disable_resolution": 1,
      "grpc.enable_http_proxy": 0,
      "grpc.enable_channelz": 0,
      "grpc.use_local_subchannel_pool": 1,
      "grpc.max_receive_message_length": this.maxReplyBytes,
      "grpc.primary_user_agent": "reach-gen",
    };
    let current: Client | undefined;
    return {
      origin,
      client: () => {
        if (current && this.#open.has(current)) return current;
        current = new Client(`dns:${hostname}:${port || (isPlain ? 80 : 443)}`, credentials, options);
        this.#open.add(current);
        return current;
      },
      discard: (client) => {
        if (this.#open.delete(client)) client.close();
      },
    };
  }
}
