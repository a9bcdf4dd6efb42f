// The editor's part in turning attachments into a prompt.
import type { Sources } from '../../sessions/attachments';

export const sources: Sources = { problems: () => '' };
