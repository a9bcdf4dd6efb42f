// A command as the user is shown it, in the syntax of a POSIX shell.
export const shellQuoted = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;

/** A command's folder is part of what the user approves. */
export const inFolder = (folder: string, command: string): string => `cd ${shellQuoted(folder)} && ${command}`;
