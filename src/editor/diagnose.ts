// "Hitch: Diagnose": gathers what only the editor knows, then writes the report and opens it.
import { mkdir, writeFile } from 'node:fs/promises';
import { release } from 'node:os';
import { join } from 'node:path';
import { env, LogLevel, ProgressLocation, Uri, version, window, workspace, type TextDocument } from 'vscode';
import { messageOf } from '../core/failure';
import { isInside, realPath } from '../runtime/paths';
import { diagnose } from '../sessions/diagnosis';
import type { Hitch } from './hitch';
import { settings } from './settings';
import { workspaceFolders } from './uris';

/** What the list of profiles cannot show: a default that is none of them, and a setting that has no profiles at all. */
function profileFacts({ host }: Hitch): Record<string, string> {
  const [name, all = {}] = [settings.defaultProfile(), settings.profiles()];
  const problem = name ? host.profiles.choice(name).problem : undefined;
  const isWrong = typeof all !== 'object' || all === null || Array.isArray(all);
  return {
    'Default profile': problem ? `ERROR ${problem.message}` : name || 'not set',
    ...(isWrong && { 'hitch.profiles': 'ERROR It must be an object of profiles by name, and is passed over.' }),
  };
}

function factsOf(hitch: Hitch): Record<string, string> {
  const { context, output, tracing } = hitch;
  const own = context.extension.packageJSON as { version: string };
  return {
    Time: new Date().toISOString(),
    Hitch: own.version,
    Editor: `${env.appName} ${version} (${[env.appHost, env.remoteName && 'remote'].filter(Boolean).join(', ')})`,
    System: `${process.platform} ${release()} ${process.arch}`,
    Log: `level ${LogLevel[output.logLevel]}, in ${context.logUri.fsPath}`,
    Storage: context.globalStorageUri.fsPath,
    ...profileFacts(hitch),
    OpenTelemetry: tracing.status,
  };
}

/** Beside the log, where the editor clears old files away. If that cannot be, it opens unsaved. */
async function documentFor({ context, host }: Hitch, content: string): Promise<TextDocument> {
  const folder = context.logUri.fsPath;
  // So it is when the home folder is open.
  if (!workspaceFolders().some(({ real }) => isInside(real, realPath(folder)))) {
    const file = join(folder, `hitch-diagnosis-${new Date().toISOString().replace(/\D/g, '').slice(0, 14)}.md`);
    try {
      await mkdir(folder, { recursive: true });
      await writeFile(file, content, { mode: 0o600, flag: 'wx' });
      return await workspace.openTextDocument(Uri.file(file));
    } catch (error) {
      host.log.warn(`The diagnosis could not be saved: ${messageOf(error)}`);
    }
  }
  return workspace.openTextDocument({ language: 'markdown', content });
}

export async function showDiagnosis(hitch: Hitch): Promise<void> {
  const progress = { location: ProgressLocation.Notification, title: 'Hitch: checking your agents', cancellable: true };
  const report = await window.withProgress(progress, (_, token) => {
    const cancelled = new AbortController();
    token.onCancellationRequested(() => cancelled.abort());
    return diagnose(hitch.host, hitch.logbook, factsOf(hitch), cancelled.signal);
  });
  await window.showTextDocument(await documentFor(hitch, report), { preview: false });
}
