// The quick picks behind the composer's profile, model and mode buttons.
import { commands, window } from 'vscode';
import { failureOf, fixLabel, type Failure } from '../core/failure';
import { MODE_TEXT, MODES } from '../core/mode';
import { harnessById } from '../harnesses';
import type { Model } from '../harnesses/harness';
import type { Session } from '../sessions/session';
import type { Slot } from './chat-slot';
import { applyFix } from './fixes';
import { NO_FOLDER, type Hitch } from './hitch';
import { effortChoices, modelChoices } from './model-choices';
import type { Parts } from './parts';
import { pickProfile } from './profile-picker';
import { mark, pick } from './prompts';
import { sessionIn } from './session-commands';
import { plain } from './words';

/** The chat of the session that a button named, or else the one used last. */
async function chatMeant(parts: Parts, argument: unknown): Promise<{ slot: Slot; session: Session }> {
  const named = sessionIn(parts, argument);
  // The button of a notification may outlast its session's place in the chat.
  if (named && !parts.chat.slotOf(named)) await parts.view.open(named);
  const slot = parts.chat.slotOf(named) ?? parts.chat.current;
  if (!slot.session) await parts.chat.open();
  if (!slot.session) throw new Error(NO_FOLDER.message);
  return { slot, session: slot.session };
}

export async function chooseProfile(parts: Parts, argument: unknown): Promise<void> {
  const { hitch, chat } = parts;
  const { slot, session } = await chatMeant(parts, argument);
  const choices = () => chat.look().then(() => hitch.host.profiles.checked(chat.agents ?? []));
  const profile = await pickProfile(hitch, session, choices);
  if (profile) slot.chooseProfile(profile);
}

export async function chooseMode(parts: Parts, argument: unknown): Promise<void> {
  const { slot, session } = await chatMeant(parts, argument);
  const current = slot.state().mode;
  const items = MODES.map((mode) => ({ ...MODE_TEXT[mode], description: mark(mode === current), value: mode }));
  const picked = await pick({ placeholder: 'Choose what the agent may do without asking', items, active: current });
  if (picked) session.configure({ ...session.settings, mode: picked.value });
}

async function showFailure(hitch: Hitch, session: Session, { kind, message, fixes = [] }: Failure): Promise<void> {
  // Until the user has signed in there is nothing to choose.
  if (kind === 'signed-out') await commands.executeCommand('workbench.action.closeQuickOpen');
  const buttons = fixes.map((fix) => ({ title: fixLabel(fix), fix }));
  const pressed = await window.showErrorMessage(plain(hitch.host.redactor.text(message)), ...buttons);
  if (pressed) await applyFix(hitch, pressed.fix, session);
}

/** The session, and what is needed to choose its model and effort. @throws if it cannot run */
async function modelContext(parts: Parts, argument: unknown) {
  const { hitch, chat } = parts;
  const { host } = hitch;
  const { slot, session } = await chatMeant(parts, argument);
  if (!session.settings.profile) await chat.look();
  const { problem } = slot.state();
  if (problem) throw new Error(problem.message);
  const profile = host.profiles.get(session.settings.profile);
  const list = (signal: AbortSignal) =>
    session.models(signal).catch((error: unknown) => {
      const failure = host.profiles.withWaysIn(failureOf(error), profile.name);
      if (!signal.aborted) hitch.background(showFailure(hitch, session, failure));
      return [];
    });
  return { slot, session, profile, harness: harnessById(profile.harness), list };
}

async function pickEffort(slot: Slot, session: Session, efforts: (signal: AbortSignal) => Promise<string[]>) {
  const { effort: current } = slot.state();
  const picked = await pick<string | undefined>({
    placeholder: 'Choose how hard the model thinks',
    items: [{ label: 'Default', description: "The profile's effort, or else the agent's own", value: undefined }],
    load: async (signal) => effortChoices(await efforts(signal), current),
    typed: (name) => name,
    active: session.settings.effort,
  });
  if (picked) session.configure({ ...session.settings, effort: picked.value });
}

/** The list comes from the harness, which may take seconds to start. Any name can be typed meanwhile. */
export async function chooseModel(parts: Parts, argument: unknown): Promise<void> {
  const { slot, session, profile, harness, list } = await modelContext(parts, argument);
  const { model: current } = slot.state();
  let models: Model[] = [];
  const picked = await pick<string | undefined>({
    placeholder: 'Choose a model, or type its name',
    items: [{ label: 'Default', description: "The profile's model, or else the agent's own", value: undefined }],
    load: async (signal) => modelChoices((models = await list(signal)), current),
    typed: (name) => name,
    active: session.settings.model,
  });
  if (!picked) return;
  const model = picked.value ?? profile.model;
  const efforts = models.find(({ id }) => id === model)?.efforts ?? [];
  const { effort } = session.settings;
  const stays = model === current || efforts.some((each) => each === effort);
  session.configure({ ...session.settings, model: picked.value, effort: stays ? effort : undefined });
  if (efforts.length > 0 && !harness?.lacks?.effort) await pickEffort(slot, session, () => Promise.resolve(efforts));
}

export async function chooseEffort(parts: Parts, argument: unknown): Promise<void> {
  const { slot, session, harness, list } = await modelContext(parts, argument);
  if (harness?.lacks?.effort) throw new Error(`${harness.name} takes no effort, because ${harness.lacks.effort}.`);
  const { model } = slot.state();
  await pickEffort(slot, session, async (signal) => {
    // A harness does not say which model is its default.
    const meant = (await list(signal)).filter(({ id }) => id === (model ?? id));
    return [...new Set(meant.flatMap(({ efforts = [] }) => efforts))];
  });
}
