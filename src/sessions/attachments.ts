// Turns what the user attached into what the agent is sent.
import type { Attachment } from '../core/attachments';
import type { Prompt } from '../harnesses/harness';

/** What only the editor knows. */
export interface Sources {
  problems(folders: readonly string[]): string;
}

export class Attachments {
  /** @param storage a folder for the bytes of what is attached but not yet sent */
  constructor(
    readonly storage: string,
    readonly git: import('../changes/git').Git,
    readonly sources: Sources,
  ) {}

  /** Copies the bytes that these name into a session's folder, from the storage or from another session's. Never rejects. */
  async keep(_attachments: Attachment[], _dir: string, _from?: string): Promise<void> {}

  /** Call after `keep`. @throws an error fit for the user, if one cannot be read */
  async expand(
    _attachments: Attachment[],
    _session: { dir: string; folders: readonly string[] },
  ): Promise<Pick<Prompt, 'context' | 'images'>> {
    return { context: [] };
  }
}
