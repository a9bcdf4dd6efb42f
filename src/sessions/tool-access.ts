// One session's access to Hitch's MCP server.
import type { Action } from '../core/events';
import type { ResolvedProfile } from '../core/profile';
import type { SessionHost } from './host';

export class ToolAccess {
  constructor(
    readonly host: SessionHost,
    readonly folders: readonly string[],
  ) {}

  /** The profile with Hitch's server among its own. A harness is started again whenever the result differs. */
  grant(profile: ResolvedProfile): Promise<ResolvedProfile> {
    return Promise.resolve(profile);
  }

  /** Whether this is a call of a tool that Hitch serves to the session, which needs no approval. */
  owns(_action: Action): boolean {
    return false;
  }

  /** The session's process has been ended, for now or for good. */
  revoke(): void {}
}
