// The editor's part in turning attachments into a prompt.
import type { Sources } from '../../sessions/attachments';
import { describeProblems } from '../tools/problems';

export const sources: Sources = { problems: describeProblems };
