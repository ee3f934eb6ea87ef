import type { Socket, SocketHandler } from "bun";

export interface Listener {
  line(text: string): void;
  /** Called once, with the error if the connection could not be made or broke. */
  end(error?: unknown): void;
}

const dials: (() => void)[] = [];

/**
 * Herdr sleeps for 100 ms if its first read on a connection finds nothing. So each connection is made at the
 * end of a turn of the event loop, one per turn, where nothing can run between the connect and the write.
 */
function inOwnTurn(dial: () => void): void {
  const next = (): void => {
    if (dials.length > 1) setImmediate(next);
    dials.shift()?.();
  };
  if (dials.push(dial) === 1) setImmediate(next);
}

/** Sends one request line and hands back each reply line. Returns a function that hangs up. */
export function converse(socketPath: string, request: string, listener: Listener): () => void {
  const decoder = new TextDecoder();
  let unsent: Uint8Array = Buffer.from(`${request}\n`);
  let received = "";
  let open: Socket | undefined;
  let over = false;

  const send = (socket: Socket): void => {
    if (unsent.length > 0) unsent = unsent.subarray(Math.max(0, socket.write(unsent)));
  };
  const finish = (error?: unknown): void => {
    if (over) return;
    over = true;
    listener.end(error);
  };

  const handler: SocketHandler<undefined> = {
    open(socket) {
      if (over) return socket.terminate();
      send(socket);
      open = socket;
    },
    drain: send,
    data(_, bytes) {
      const lines = (received + decoder.decode(bytes, { stream: true })).split("\n");
      received = lines.pop() ?? "";
      for (const line of lines) if (!over) listener.line(line);
    },
    close: () => finish(),
    error: (_, error) => finish(error),
  };
  inOwnTurn(() => {
    if (!over) Bun.connect({ unix: socketPath, socket: handler }).catch(finish);
  });

  return () => {
    over = true;
    open?.terminate();
  };
}
