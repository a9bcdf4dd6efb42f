export type Level = 'trace' | 'debug' | 'info' | 'warn' | 'error';
export type Direction = 'sent' | 'received';

/**
 * `error`: something that the user asked for failed, or Hitch has a bug. `warn`: Hitch worked round something.
 * `info`: a process or a turn began or ended. `debug`: how Hitch got there. `trace`: each message.
 */
export interface Log extends Record<Level, (message: string) => void> {
  /** Takes a message to or from an agent as it is, and keeps only its outline. */
  wire?: (peer: string, direction: Direction, message: unknown) => void;
  ephemeral?: boolean;
}

/** The log is a file, and an ephemeral conversation must be in none. */
export const forEphemeral = (log: Log): Log => ({ ...log, wire: undefined, ephemeral: true });

/** For whatever a program printed, which may quote the conversation. */
export const quoted = (log: Log, text: string): string => (log.ephemeral ? '[not kept: ephemeral session]' : text);
