// Small conversions from data to the words on the page.

/** Colour and cursor sequences, titles and hyperlinks, character sets, and a sequence cut off at the end. */
// eslint-disable-next-line no-control-regex -- matching control characters is the point
const ANSI = /\x1b(?:\[[0-?]*[ -/]*(?:[@-~]|$)|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~]|$)/g;

/** Output as a terminal would leave it, without colours: of a line that was redrawn, only the last state. */
export function plainOutput(output: string): string {
  const lines = output.replace(ANSI, '').split('\n');
  return lines
    .map((line) => line.split('\r').findLast(Boolean) ?? '')
    .join('\n')
    .trimEnd();
}

/** A path inside one of the folders, from there on. With several folders, the folder's name comes first. */
export function relativePath(path: string, folders: readonly string[]): string {
  for (const folder of folders) {
    const root = folder.replace(/[\\/]$/, '');
    if (!path.startsWith(root) || !/^[\\/]?$/.test(path.charAt(root.length))) continue;
    const rest = path.slice(root.length + 1);
    return folders.length === 1 && rest ? rest : path.slice(root.search(/[^\\/]*$/));
  }
  return path;
}

export function describeDuration(ms: number): string {
  if (ms < 9950) return `${(ms / 1000).toFixed(1)}s`;
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  if (minutes === 0) return `${seconds}s`;
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

export function describeBytes(bytes: number): string {
  return bytes < 2 ** 20 ? `${Math.ceil(bytes / 1024)} KB` : `${(bytes / 2 ** 20).toFixed(1)} MB`;
}

/** The start of a text on one line, short enough to lay out cheaply whatever the text's size. */
export const oneLine = (text: string): string => text.slice(0, 300).replace(/\s+/g, ' ').trim();
