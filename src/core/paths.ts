// Paths as the user reads them. The page has no `node:path`, and the host may be on another system than it.
const ON_WINDOWS = /^([a-z]:|\\\\)/i;

/** From its folder on, with forward slashes. With several folders, that folder's name comes first. Others stay whole. */
export function shownPath(folders: readonly string[], path: string): string {
  const isWindows = ON_WINDOWS.test(path);
  const partsOf = (each: string) => each.split(isWindows ? /[\\/]/ : '/').filter((part, at) => part || at === 0);
  // VS Code writes a drive's letter in lower case, and the system in upper case.
  const isSame = (a: string, b?: string) => (isWindows ? a.toLowerCase() === b?.toLowerCase() : a === b);
  const parts = partsOf(path);
  const root = folders.map(partsOf).find((folder) => folder.every((part, at) => isSame(part, parts[at])));
  if (!root || parts.includes('..')) return path;
  const isNamed = folders.length > 1 || parts.length === root.length;
  return parts.slice(root.length - (isNamed ? 1 : 0)).join('/') || path;
}
