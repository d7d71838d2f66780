import { ChannelCredentials, Client } from "@grpc/grpc-js";
import type { Api } from "../../contract/index.js";
import { Refusal, type TransportOptions } from "../../contract/transport.js";
import { portOf } from "../../net/addresses.js";
import { type ChooseProxy, type HttpProxy, ProxyError, proxyChooser } from "../../net/proxy.js";
import { readTls } from "../../net/tls.js";
import { cached } from "../../util/values.js";
import { TunnelCredentials } from "./proxy.js";

/** A connection, which is made when it is first used. */
export interface Channel {
  client: Client;
  /** Why the proxy gave it no tunnel, if that is so. */
  proxyError?: Error;
  /** Calls that are under way go on. Later ones get a new channel. */
  close(): void;
}

/** Where an API's calls go. */
export interface Endpoint {
  origin: string;
  /** The channel that reads share. */
  shared(): Channel;
  /** A new channel, which the caller closes. */
  fresh(): Channel;
}

const addressOf = (url: URL): string => `${url.hostname}:${portOf(url.origin)}`;

/** The channels of each API and address. */
export class Channels {
  readonly #endpoints = new WeakMap<Api, Map<string, Endpoint>>();
  readonly #open = new Set<Channel>();
  readonly #proxyFor: ChooseProxy;

  constructor(private readonly options: TransportOptions) {
    this.#proxyFor = proxyChooser(options.env);
  }

  /** Throws a Refusal if the API's `tls` files or the proxy settings cannot be used. */
  endpoint(api: Api, url: URL): Endpoint {
    const ofApi = cached(this.#endpoints, api, () => new Map<string, Endpoint>());
    return cached(ofApi, url.origin, () => this.#create(api, url));
  }

  close(): void {
    for (const channel of this.#open) channel.close();
  }

  #proxyOf({ origin }: URL): HttpProxy | undefined {
    try {
      return this.#proxyFor(origin);
    } catch (error) {
      throw error instanceof ProxyError ? new Refusal("misconfigured", error.message) : error;
    }
  }

  #create(api: Api, target: URL): Endpoint {
    const proxy = this.#proxyOf(target);
    const tls = readTls(api);
    const direct =
      target.protocol === "http:"
        ? ChannelCredentials.createInsecure()
        : ChannelCredentials.createFromSecureContext(tls.own);
    const options = {
      // Only the pipeline may send a request twice, whatever a DNS record asks for.
      "grpc.enable_retries": 0,
      "grpc.service_config_disable_resolution": 1,
      "grpc.enable_http_proxy": 0,
      "grpc.default_authority": addressOf(target),
      "grpc.enable_channelz": 0,
      "grpc.use_local_subchannel_pool": 1,
      "grpc.max_receive_message_length": this.options.maxReplyBytes,
      "grpc.primary_user_agent": "reach-gen",
    };
    const fresh = (): Channel => {
      const onError = (error: Error): void => {
        channel.proxyError = error;
      };
      const credentials = proxy
        ? new TunnelCredentials(direct, { proxy, trust: tls.foreign, target, onError })
        : direct;
      const client = new Client(`dns:${addressOf(proxy?.url ?? target)}`, credentials, options);
      const channel: Channel = { client, close: () => void (this.#open.delete(channel) && client.close()) };
      this.#open.add(channel);
      return channel;
    };
    let current: Channel | undefined;
    const shared = (): Channel => {
      if (!current || !this.#open.has(current)) current = fresh();
      return current;
    };
    return { origin: target.origin, shared, fresh };
  }
}
