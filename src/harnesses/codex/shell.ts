// The command as the model wrote it. Codex reports the shell's whole command line, quoted for a POSIX shell.
import { relative, resolve } from 'node:path';
import { inFolder } from '../command-line';
import { pathsRead } from './reads';

/** The model may name any program as the shell, so only the system's own are left out of what the user is shown. */
const POSIX_SHELL = /^(\/usr|\/usr\/local|\/opt\/homebrew|\/run\/current-system\/sw)?\/bin\/(ba|da|z)?sh$/;
const POWERSHELL = /^[a-z]:\\(Windows\\System32|Program Files)(\\\w[\w .-]*)*\\(pwsh|powershell)\.exe$/i;

const PIECE = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^\s'"\\]+)/gs;
const WORD = /(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^\s'"\\])+/gs;

const unquote = (word: string) =>
  word.replace(
    PIECE,
    (_, single?: string, double?: string, escaped?: string, bare?: string) =>
      single ?? double?.replace(/\\([$`"\\])/g, '$1') ?? escaped ?? bare ?? '',
  );

interface Command {
  /** For the user. It begins with a `cd` if the command runs in another folder. */
  text: string;
  /** Present if reading these is all that it can do. */
  reads?: string[];
}

export function commandOf(line: string, folder: string | null | undefined, cwd: string): Command {
  const [shell = '', ...rest] = (line.match(WORD) ?? []).map(unquote);
  const script = rest.pop() ?? '';
  const isPosix = POSIX_SHELL.test(shell) && /^-l?c$/.test(rest.join(' '));
  const isPowerShell = POWERSHELL.test(shell) && /^(-NoProfile )?-Command$/.test(rest.join(' '));
  const place = resolve(cwd, folder ?? '.');
  const command = isPosix || isPowerShell ? script : line;
  return {
    text: relative(cwd, place) ? inFolder(place, command) : command,
    reads: isPosix ? pathsRead(script, place) : undefined,
  };
}
