// The commands that start from the user's uncommitted changes.
import { basename } from 'node:path';
import { extensions, ProgressLocation, Uri, window, type Event } from 'vscode';
import { FailureError, fixLabel } from '../../core/failure';
import { within } from '../../runtime/time';
import { askAside } from '../../sessions/aside';
import { applyFix } from '../fixes';
import { NO_FOLDER, requireTrust, type Hitch } from '../hitch';
import type { Parts } from '../parts';
import { pick } from '../prompts';
import { workspaceFolders } from '../uris';
import { plain } from '../words';
import { ask } from './code';
import { commitPrompt, hasChanges, messageIn } from './commit-prompt';

const START_MS = 15_000;

/** The part of the Git extension's API that is used here. */
interface Repository {
  rootUri: Uri;
  inputBox: { value: string };
}
interface GitApi {
  state: 'uninitialized' | 'initialized';
  onDidChangeState: Event<unknown>;
  repositories: Repository[];
}
interface GitExtension {
  enabled: boolean;
  getAPI(version: 1): GitApi;
}

/** By root: the repositories for which a message is being written, and what was last put into each one's box. */
const writing = new Set<string>();
const written = new Map<string, string>();

const nameOf = ({ rootUri }: Repository) => basename(rootUri.fsPath);

async function repositories(): Promise<Repository[]> {
  const extension = await extensions.getExtension<GitExtension>('vscode.git')?.activate();
  if (!extension?.enabled) {
    throw new Error("VS Code's Git support is off. Install Git, and enable the Git extension and git.enabled.");
  }
  const api = extension.getAPI(1);
  if (api.state !== 'initialized') {
    const { promise, resolve } = Promise.withResolvers();
    const listening = api.onDidChangeState(resolve);
    await within(START_MS, promise);
    listening.dispose();
  }
  return api.repositories;
}

/** Says so if there is none. @param clicked a repository's button passes its source control */
async function withChanges({ host }: Hitch, clicked: unknown): Promise<Repository[]> {
  requireTrust();
  const all = await repositories();
  if (all.length === 0 && workspaceFolders().length === 0) throw new Error(NO_FOLDER.message);
  if (all.length === 0) throw new Error('No Git repository is open. Open one, or run Git: Initialize Repository.');
  const root = (clicked as { rootUri?: unknown } | undefined)?.rootUri;
  const named = root instanceof Uri ? all.find(({ rootUri }) => rootUri.fsPath === root.fsPath) : undefined;
  const candidates = named ? [named] : all;
  const dirty = await Promise.all(candidates.map(({ rootUri }) => hasChanges(host.folders.git, rootUri.fsPath)));
  if (!dirty.includes(true)) {
    const unsaved = host.editor.unsavedFiles().length > 0 ? ' Unsaved text does not count: save it first.' : '';
    const text = `There are no uncommitted changes in ${candidates.map(nameOf).join(', ')}.${unsaved}`;
    void window.showInformationMessage(plain(text));
  }
  return candidates.filter((_, index) => dirty[index]);
}

export async function reviewChanges(parts: Parts, clicked: unknown): Promise<void> {
  const changed = await withChanges(parts.hitch, clicked);
  if (changed.length === 0) return;
  const where = (await repositories()).length > 1 ? ` in ${changed.map(nameOf).join(', ')}` : '';
  await ask(parts, {
    text:
      `Review my uncommitted changes${where}. Look for bugs, risks and missing tests. ` +
      'Give each finding as path:line with a fix, the most serious first. Do not change any file.',
    attachments: [{ kind: 'diff' }],
  });
}

async function choose(changed: Repository[]): Promise<Repository | undefined> {
  if (changed.length < 2) return changed[0];
  const items = changed.map((value) => ({ label: nameOf(value), description: value.rootUri.fsPath, value }));
  return (await pick({ placeholder: 'Choose the repository to write a commit message for', items }))?.value;
}

/** What is in the box besides Hitch's last message. Once the user has changed that message, it is theirs. */
function typedIn({ rootUri, inputBox: { value } }: Repository): string {
  const last = written.get(rootUri.fsPath);
  const isUntouched = last !== undefined && (value === last || value.startsWith(`${last}\n\n`));
  return isUntouched ? value.slice(last.length + 2) : value;
}

async function fill({ hitch, chat }: Parts, repository: Repository, signal: AbortSignal): Promise<void> {
  const root = repository.rootUri.fsPath;
  const prompt = await commitPrompt(hitch.host.folders.git, root, typedIn(repository));
  await chat.open();
  const answer = await askAside(hitch.sessions, chat.session?.settings, { prompt }, signal);
  if (answer === undefined) return;
  const message = messageIn(hitch.host.redactor.text(answer.text));
  if (!message) throw new Error('The agent gave no commit message. Try again, or choose another profile in the chat.');
  // Read again, since the user may have typed meanwhile.
  const typed = typedIn(repository);
  repository.inputBox.value = typed.trim() ? `${message}\n\n${typed}` : message;
  written.set(root, message);
}

/** Outside the chat, a failure has no row to carry its fixes. */
async function offerFix({ hitch, chat }: Parts, { failure }: FailureError): Promise<void> {
  const text = plain(hitch.host.redactor.text(`No commit message was written. ${failure.message}`));
  const buttons = (failure.fixes ?? []).map((fix) => ({ title: fixLabel(fix), fix }));
  const chosen = await window.showErrorMessage(text, ...buttons);
  if (chosen) await applyFix(hitch, chosen.fix, chat.session);
}

export async function commitMessage(parts: Parts, clicked: unknown): Promise<void> {
  const repository = await choose(await withChanges(parts.hitch, clicked));
  if (!repository || writing.has(repository.rootUri.fsPath)) return;
  const title = plain(`Writing a commit message for ${nameOf(repository)}`);
  writing.add(repository.rootUri.fsPath);
  try {
    await window.withProgress({ location: ProgressLocation.Notification, title, cancellable: true }, (_, token) => {
      const cancel = new AbortController();
      token.onCancellationRequested(() => cancel.abort());
      return fill(parts, repository, cancel.signal);
    });
  } catch (error) {
    if (!(error instanceof FailureError)) throw error;
    parts.hitch.background(offerFix(parts, error));
  } finally {
    writing.delete(repository.rootUri.fsPath);
  }
}
