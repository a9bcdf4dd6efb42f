// The quick picks behind the composer's profile, model and mode buttons.
import { commands, QuickPickItemKind, window, type QuickPickItem } from 'vscode';
import { messageOf } from '../core/failure';
import { MODE_TEXT, MODES } from '../core/mode';
import { harnessById } from '../harnesses';
import type { Session } from '../sessions/session';
import type { Chat } from './chat';
import { NO_FOLDER, type Hitch } from './hitch';

type Choice<T> = QuickPickItem & { value?: T };

const mark = (current: boolean, text = '') => [text, current && '(current)'].filter(Boolean).join(' ');

async function shownSession(chat: Chat): Promise<Session> {
  await chat.open();
  if (!chat.session) throw new Error(NO_FOLDER.message);
  return chat.session;
}

export async function chooseProfile(hitch: Hitch, chat: Chat): Promise<void> {
  const session = await shownSession(chat);
  const items = chat.look().then((): Choice<string>[] => [
    ...hitch.host.profiles.list(chat.agents ?? []).map((choice) => {
      const current = choice.name === session.settings.profile;
      const base = { label: choice.name, value: choice.name };
      if (choice.problem)
        return { ...base, description: mark(current), detail: `$(warning) ${choice.problem.message}` };
      const facts = [harnessById(choice.profile.harness)?.name, choice.profile.model];
      return { ...base, description: mark(current, facts.filter(Boolean).join(' · ')) };
    }),
    { label: '', kind: QuickPickItemKind.Separator },
    { label: '$(gear) Edit Profiles…' },
  ]);
  const picked = await window.showQuickPick(items, { placeHolder: 'Choose the agent for the next prompt' });
  if (picked?.value) chat.chooseProfile(picked.value);
  else if (picked) await commands.executeCommand('hitch.editProfiles');
}

export async function chooseMode(chat: Chat): Promise<void> {
  const session = await shownSession(chat);
  const current = chat.state().mode;
  const items = MODES.map((mode) => ({ ...MODE_TEXT[mode], description: mark(mode === current), mode }));
  const picked = await window.showQuickPick(items, { placeHolder: 'Choose what the agent may do without asking' });
  if (picked) session.configure({ ...session.settings, mode: picked.mode });
}

/** The list comes from the harness, which may take seconds to start. Any name can be typed meanwhile. */
export async function chooseModel(chat: Chat): Promise<void> {
  const session = await shownSession(chat);
  const { model: current, problem } = chat.state();
  if (problem) throw new Error(problem.message);
  const picker = window.createQuickPick<Choice<string>>();
  const closed = new AbortController();
  let offered: Choice<string>[] = [{ label: 'Default', description: "The profile's model, or else the agent's own" }];
  const show = () => {
    const typed = picker.value.trim();
    const isNew = typed && !offered.some(({ value }) => value === typed);
    picker.items = [...offered, ...(isNew ? [{ label: `Use "${typed}"`, value: typed, alwaysShow: true }] : [])];
  };
  Object.assign(picker, { placeholder: 'Choose a model, or type its name', busy: true, matchOnDescription: true });
  picker.onDidChangeValue(show);
  picker.onDidHide(() => {
    closed.abort();
    picker.dispose();
  });
  picker.onDidAccept(() => {
    const [picked] = picker.selectedItems;
    if (picked) session.configure({ ...session.settings, model: picked.value });
    picker.hide();
  });
  show();
  picker.show();

  try {
    const models = (await session.models(closed.signal)).map(({ id, label, detail }) => {
      return { label, description: mark(id === current, id === label ? '' : id), detail, value: id };
    });
    offered = [...offered, ...models];
  } catch (error) {
    if (!closed.signal.aborted) void window.showErrorMessage(messageOf(error));
  }
  if (closed.signal.aborted) return;
  picker.busy = false;
  show();
}
