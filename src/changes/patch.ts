// Changes as a patch that `git apply` takes: binary files, links and the executable bit included. Git writes it, in a
// repository that lasts for the call.
import { Readable } from 'node:stream';
import { inScratchFolder } from '../runtime/scratch';
import type { Git } from './git';
import type { Content } from './state';

export interface PatchFile {
  /** With forward slashes. */
  name: string;
  before: Content | null;
  after: Content | null;
}

const modeOf = ({ link, mode }: Content) => (link ? '120000' : mode & 0o100 ? '100755' : '100644');
const quoted = (name: string) => `"${name.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;

/** @param forReading binary files are only named */
export function patchOf(git: Git, files: AsyncIterable<PatchFile>, forReading = false): Promise<Buffer> {
  async function* commands() {
    const trees = { before: '', after: '' };
    let mark = 0;
    for await (const file of files) {
      for (const side of ['before', 'after'] as const) {
        const content = file[side];
        if (!content) continue;
        yield Buffer.concat([Buffer.from(`blob\nmark :${++mark}\ndata ${content.bytes.length}\n`), content.bytes]);
        trees[side] += `M ${modeOf(content)} :${mark} ${quoted(file.name)}\n`;
      }
    }
    for (const [side, tree] of Object.entries(trees)) {
      yield Buffer.from(`commit refs/heads/${side}\ncommitter Hitch <> 0 +0000\ndata 0\n${tree}\n`);
    }
  }
  return inScratchFolder(async (cwd) => {
    await git.inStore(['init', '--quiet', '--bare', '--template='], { cwd });
    await git.inStore(['fast-import', '--quiet'], { cwd, input: Readable.from(commands(), { objectMode: false }) });
    const how = forReading ? [] : ['--binary'];
    return git.inStore(['-c', 'core.quotePath=false', 'diff-tree', '-r', '-p', '-M', ...how, 'before', 'after'], {
      cwd,
    });
  });
}
