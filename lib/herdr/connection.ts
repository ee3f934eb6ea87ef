import type { Socket } from "bun";

export interface Listener {
  line(text: string): void;
  /** Called once, with the error if the connection could not be made or broke. */
  end(error?: unknown): void;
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

  Bun.connect({
    unix: socketPath,
    socket: {
      // Herdr sleeps for 100 ms if its first read finds nothing, so write before anything else runs.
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
    },
  }).catch(finish);

  return () => {
    over = true;
    open?.terminate();
  };
}
