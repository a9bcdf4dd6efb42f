// What a CLI reads about the project once, as it starts. One that was started ahead of its prompt must not miss a change.
import { dirname, join } from 'node:path';
import { stampAt } from '../changes/disk';

const READ_AT_START = [
  ...['AGENTS.md', 'AGENTS.override.md', 'CLAUDE.md', 'CLAUDE.local.md', 'GEMINI.md', '.claude/CLAUDE.md'],
  ...['.git/HEAD', '.git/logs/HEAD'],
];

const andAbove = (folder: string): string[] =>
  dirname(folder) === folder ? [folder] : [folder, ...andAbove(dirname(folder))];

/** Is another whenever an instruction file or the checked-out commit may be. */
export const surroundingsOf = (folders: readonly string[]): string =>
  folders
    .flatMap(andAbove)
    .flatMap((folder) => READ_AT_START.map((name) => stampAt(join(folder, name))))
    .join();
