// Looks at processes without the product's own code, so that a test can check that code.
import { execFileSync } from 'node:child_process';
import { readlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

/** Waits until `look` gives something truthy, and returns that. */
export async function eventually(look, what, timeoutMs = 20_000) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const value = await look();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Waited ${timeoutMs} ms in vain for ${what}`);
    await sleep(20);
  }
}

const WINDOWS_QUERY = "Get-CimInstance Win32_Process | % { '{0} {1} R' -f $_.ProcessId, $_.ParentProcessId }";

/** The live processes. A zombie is dead, however long its parent takes to notice. */
function table() {
  const text =
    process.platform === 'win32'
      ? execFileSync('powershell', ['-NoProfile', '-Command', WINDOWS_QUERY])
      : execFileSync('ps', ['-A', '-o', 'pid=,ppid=,stat=']);
  const rows = String(text).trim().split('\n');
  return rows
    .map((row) => row.trim().split(/\s+/))
    .filter(([, , state]) => !state.startsWith('Z'))
    .map(([pid, parent]) => ({ pid: Number(pid), parent: Number(parent) }));
}

/** Those of the pids that are still running. */
export function survivors(pids) {
  const rows = table();
  return pids.filter((pid) => rows.some((row) => row.pid === pid));
}

export const childrenOf = (pid) => table().flatMap((row) => (row.parent === pid ? row.pid : []));

/** The nearest first. */
export function ancestorsOf(pid, rows = table()) {
  const parent = rows.find((row) => row.pid === pid)?.parent;
  return parent ? [parent, ...ancestorsOf(parent, rows)] : [];
}

/** A process and all below it. */
export function family(pid, rows = table()) {
  return [pid, ...rows.filter(({ parent }) => parent === pid).flatMap((child) => family(child.pid, rows))];
}

/** The command lines of a process and of all below it. */
export function commandLines(pid) {
  const pids = family(pid);
  const filter = pids.map((each) => `ProcessId=${each}`).join(' or ');
  return String(
    process.platform === 'win32'
      ? execFileSync('powershell', ['-NoProfile', '-Command', `(gcim Win32_Process -Filter '${filter}').CommandLine`])
      : execFileSync('ps', ['-ww', '-o', 'args=', '-p', pids.join(',')]),
  );
}

/** The processes whose working directory is in the folder, whoever their parent is. Only Linux tells. */
export function workingIn(folder) {
  if (process.platform !== 'linux') return [];
  return table().flatMap(({ pid }) => {
    try {
      return `${readlinkSync(`/proc/${pid}/cwd`)}/`.startsWith(`${folder}/`) ? pid : [];
    } catch {
      return [];
    }
  });
}
