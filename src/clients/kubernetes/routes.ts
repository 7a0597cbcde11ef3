import { Agent, type RequestOptions } from "node:https";
import type { Duplex } from "node:stream";

/** Where an API server is, and how to connect and log in to it. */
export interface Route {
  /** The server's URL, with no slash at its end. */
  server: string;
  /** Adds the connection and the login to a request. */
  applyTo(options: RequestOptions): void | Promise<void>;
}

export interface Tunnel {
  /** The URL whose host the server's certificate must bear. */
  server: string;
  /** The CA's certificate, and the client's certificate and key, in PEM. */
  credentials: { ca: string; cert: string; key: string };
  /** Opens a stream of bytes to the server. */
  dial(): Duplex;
}

/** HTTPS over a stream that is kept between requests. */
export class TunnelRoute extends Agent implements Route {
  readonly server: string;

  constructor(private readonly tunnel: Tunnel) {
    super({ ...tunnel.credentials, keepAlive: true, maxFreeSockets: 1 });
    this.server = tunnel.server;
  }

  applyTo(options: RequestOptions): void {
    options.agent = this;
  }

  override createConnection(options: object): Duplex | null | undefined {
    return super.createConnection({ ...options, socket: this.tunnel.dial() } as object);
  }
}
