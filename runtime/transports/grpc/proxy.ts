import type { SecureContext } from "node:tls";
import { type CallCredentials, ChannelCredentials, type ChannelOptions, type experimental } from "@grpc/grpc-js";
import type { HttpProxy } from "../../net/proxy.js";
import { connectToProxy, openTunnel } from "../../net/tunnel.js";

interface Tunnel {
  proxy: HttpProxy;
  trust: SecureContext;
  target: URL;
  /** The library keeps only the text of a connection's error. */
  onError(error: Error): void;
}

/**
 * For a channel whose address is a proxy: opens a tunnel on each connection, before the handshake of `inner`. The
 * library's own support has no TLS to the proxy, prints to stderr and loses the proxy's status.
 */
export class TunnelCredentials extends ChannelCredentials {
  constructor(
    private readonly inner: ChannelCredentials,
    private readonly tunnel: Tunnel,
  ) {
    super();
  }

  _isSecure(): boolean {
    return this.inner._isSecure();
  }

  _equals(other: ChannelCredentials): boolean {
    return other === this;
  }

  _createSecureConnector(_: unknown, options: ChannelOptions, call?: CallCredentials): experimental.SecureConnector {
    const { proxy, trust, target, onError } = this.tunnel;
    const inner = this.inner._createSecureConnector({ scheme: "dns", path: target.host }, options, call);
    return {
      async connect(socket) {
        const opening = connectToProxy(proxy, trust, socket).then((open) => openTunnel(proxy, open, target.origin));
        opening.catch(onError);
        return inner.connect(await opening);
      },
      waitForReady: () => inner.waitForReady(),
      getCallCredentials: () => inner.getCallCredentials(),
      destroy: () => inner.destroy(),
    };
  }
}
