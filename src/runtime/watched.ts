// Commands for the user to watch. A terminal closes with its program, and would take an error message with it.
import { delimiter, join } from 'node:path';
import { findProgram, type Place } from './discovery';
import type { Env } from './environment';
import { foldersOf, loginShellFolders } from './search-path';

type Command = [string, ...string[]];

const CLOSE = 'Press Enter to close this terminal.';

// Ctrl+C ends the command, and not the shell around it. A command that dies may leave the terminal deaf to Enter.
const POSIX = `result=$1; printf '%s\\n\\n' "$2"; shift 2
trap : INT; "$@"; code=$?; trap - INT; stty sane 2>/dev/null
if [ $code = 0 ]; then printf '\\nDone. '; else printf '\\nFailed with exit code %s. ' $code; fi
echo '${CLOSE}'; echo $code > "$result"; read -r line; exit 0`;

/** PowerShell takes typographic quotes for plain ones. */
const quoted = (text: string) => `'${text.replace(/['‘’‚‛]/g, '$&$&')}'`;

/** Encoded, because Windows passes one command line, in which PowerShell would lose quotes. */
function powerShell(script: string, env: Env): Command {
  const program = join(env.SYSTEMROOT ?? 'C:\\Windows', 'System32/WindowsPowerShell/v1.0/powershell.exe');
  const encoded = Buffer.from(script, 'utf16le').toString('base64');
  return [program, '-NoProfile', '-ExecutionPolicy', 'Bypass', '-EncodedCommand', encoded];
}

/** Prints the heading, runs the command, writes its exit code as a line to the file `result`, and waits for Enter. */
export function watched(command: Command, heading: string, result: string, env: Env): Command {
  if (process.platform !== 'win32') return ['/bin/sh', '-c', POSIX, 'sh', result, heading, ...command];
  const script = [
    `Write-Host ${quoted(heading)}; $code = 1`,
    `try { & ${command.map(quoted).join(' ')}; $code = $LASTEXITCODE } catch { Write-Host $_ }`,
    `Set-Content -LiteralPath ${quoted(result)} -Value $code`,
    `if ($code) { Write-Host "Failed with exit code $code." } else { Write-Host 'Done.' }`,
    `Write-Host ${quoted(CLOSE)}; $null = Read-Host`,
  ];
  return powerShell(script.join('\n'), env);
}

/** A line for this system's shell, with the PATH of the user's terminal, and the line's first program on it. */
export async function shellLine(line: string, place: Place): Promise<{ command: Command; env: Env }> {
  const folders = new Set([...foldersOf(place.env.PATH), ...(await loginShellFolders(place.env, place.log))]);
  const wide = { ...place.env, PATH: [...folders].join(delimiter) };
  const first = await findProgram(line.split(' ')[0] ?? '', { ...place, env: wide });
  const env = first.found ? first.env : wide;
  if (process.platform === 'win32') return { command: powerShell(line, env), env };
  // Without pipefail, "curl | sh" succeeds when the download fails.
  const bash = await findProgram('bash', place);
  return { command: bash.found ? [bash.file, '-o', 'pipefail', '-c', line] : ['/bin/sh', '-c', line], env };
}
