// Every command, in one table. The manifest gives each its title and its places in the menus.
import { commands, window } from 'vscode';
import { messageOf } from '../core/failure';
import { secretKey } from './hitch';
import type { Parts } from './parts';
import { chooseMode, chooseModel, chooseProfile } from './pickers';
import { review } from './review-commands';
import { deleteSession, exportSession, openSession, renameSession, stopSession } from './session-commands';
import { plain } from './words';

async function setSecret({ hitch }: Parts, given: unknown): Promise<void> {
  const prompt = 'Name of the secret. A profile uses it as { "secret": "name" }.';
  const name = typeof given === 'string' ? given : await window.showInputBox({ prompt, ignoreFocusOut: true });
  if (!name) return;
  const value = await window.showInputBox({
    prompt: `Value of "${plain(name)}". Leave it empty to remove the secret.`,
    password: true,
    ignoreFocusOut: true,
  });
  if (value === undefined) return;
  const { secrets } = hitch.context;
  await (value.trim() ? secrets.store(secretKey(name), value.trim()) : secrets.delete(secretKey(name)));
}

const COMMANDS: Record<string, (parts: Parts, ...args: unknown[]) => unknown> = {
  openChat: ({ view }) => view.reveal(),
  newSession: async ({ chat, view }) => {
    await chat.open();
    await Promise.all([chat.startNew(), view.reveal()]);
  },
  openSession,
  renameSession,
  deleteSession,
  exportSession,
  stop: stopSession,
  chooseProfile: ({ hitch, chat }) => chooseProfile(hitch, chat),
  chooseModel: ({ chat }) => chooseModel(chat),
  chooseMode: ({ chat }) => chooseMode(chat),
  allow: ({ approvals }, uri) => approvals.decide(true, uri),
  reject: ({ approvals }, uri) => approvals.decide(false, uri),
  showChanges: () => commands.executeCommand('hitch.changes.focus'),
  reviewAll: review.openAll,
  openDiff: review.openDiff,
  openFile: review.openFile,
  keepFile: review.keepFile,
  undoFile: review.undoFile,
  keepAll: review.keepAll,
  undoAll: review.undoAll,
  redo: review.redo,
  editProfiles: () =>
    commands.executeCommand('workbench.action.openSettingsJson', {
      revealSetting: { key: 'hitch.profiles', edit: true },
    }),
  setSecret,
  showLog: ({ hitch }) => hitch.output.show(),
};

export function registerCommands(parts: Parts): void {
  for (const [name, run] of Object.entries(COMMANDS)) {
    const guarded = async (...args: unknown[]) => {
      try {
        await run(parts, ...args);
      } catch (error) {
        parts.hitch.host.log.error(`hitch.${name}: ${messageOf(error)}`);
        void window.showErrorMessage(plain(parts.hitch.host.redactor.text(messageOf(error))));
      }
    };
    parts.hitch.own(commands.registerCommand(`hitch.${name}`, guarded));
  }
}
