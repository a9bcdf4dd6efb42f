// "New Profile": a question at a time. Nothing is stored before the last answer, and none is lost on the way.
import { commands, window } from 'vscode';
import { failureOf, messageOf } from '../../core/failure';
import { MODE_TEXT, MODES } from '../../core/mode';
import { HARNESSES, harnessById, inspect } from '../../harnesses';
import type { Model } from '../../harnesses/harness';
import { serverModels } from '../../runtime/server-models';
import { hasProvider, profileOf, sourcesOf, unusedName, type Draft } from '../../sessions/draft-profile';
import { Profiles } from '../../sessions/profiles';
import type { Chat } from '../chat';
import { requireTrust, secretKey, type Hitch } from '../hitch';
import { effortChoices, modelChoices } from '../model-choices';
import { input, pick, type Step } from '../prompts';
import { settings } from '../settings';
import { plain, say } from '../words';

interface Question {
  applies?: boolean;
  /** Resolves to something true once it is answered. */
  ask: (step: Step) => Promise<unknown>;
}

type TextField = 'command' | 'account' | 'baseUrl' | 'key' | 'name';

const needed = (what: string) => (text: string) => (text ? undefined : `Type ${what}.`);

function checkAddress(text: string): string | undefined {
  return /^https?:\/\/\S+$/.test(text) && URL.canParse(text)
    ? undefined
    : 'Type an address that begins with http:// or https://.';
}

export class NewProfile {
  private draft: Draft = {};
  private models: Model[] = [];
  /** The question that is open, or was when the user left. */
  private at = 0;

  constructor(
    private readonly hitch: Hitch,
    private readonly chat: Chat,
  ) {}

  /** @param use the chat takes the profile at once */
  async run(use: boolean): Promise<void> {
    requireTrust();
    for (let question; (question = this.questions()[this.at]);) {
      const at = this.at;
      const back = () =>
        (this.at = this.questions().findLastIndex(({ applies = true }, index) => applies && index < at));
      // After Escape it goes on in the middle, and must say with what.
      const title = at > 0 ? `New Profile for ${this.draft.harness?.name}` : 'New Profile';
      const step = { title, onBack: at > 0 ? back : undefined };
      if (question.applies === false || (await question.ask(step))) this.at++;
      else if (this.at === at) return;
    }
    // If the settings cannot be written, the next run begins at the last question.
    this.at--;
    const { name = '', source } = this.draft;
    await this.save(name);
    [this.draft, this.models, this.at] = [{}, [], 0];
    if (use) this.chat.chooseProfile(name);
    this.hitch.background(this.offer(name, !use, source?.kind === 'account'));
  }

  private questions(): Question[] {
    const { draft } = this;
    const { harness, source } = draft;
    const optional = source?.kind === 'server';
    const efforts = this.models.find(({ id }) => id === draft.model)?.efforts ?? [];
    return [
      { ask: (step) => this.askHarness(step) },
      { applies: harness?.program !== undefined, ask: (step) => this.askSource(step) },
      {
        applies: !harness?.program,
        ask: this.text('command', {
          prompt: 'The command that starts the agent. Put quotes around a path with spaces.',
          placeholder: 'my-agent --acp',
          check: needed('a command'),
        }),
      },
      {
        applies: source?.kind === 'account',
        ask: this.text('account', { prompt: 'A name for the account.', placeholder: 'work', check: needed('a name') }),
      },
      {
        applies: source?.kind === 'server',
        ask: this.text('baseUrl', {
          prompt: 'The address of the server. Ollama listens on port 11434, LM Studio on 1234, llama.cpp on 8080.',
          placeholder: 'http://127.0.0.1:11434/v1',
          check: checkAddress,
        }),
      },
      {
        applies: hasProvider(draft),
        ask: this.text('key', {
          prompt: `The API key. ${optional ? 'Leave it empty if the server needs none.' : 'It goes into secret storage.'}`,
          password: true,
          check: optional ? undefined : needed('the key'),
        }),
      },
      { ask: (step) => this.askModel(step) },
      { applies: efforts.length > 0 && !harness?.lacks?.effort, ask: (step) => this.askEffort(step, efforts) },
      { ask: (step) => this.askMode(step) },
      { ask: (step) => this.askName(step) },
    ];
  }

  private text(field: TextField, options: Parameters<typeof input>[0]): Question['ask'] {
    const { draft } = this;
    return async (step) => {
      const onChange = (text: string) => (draft[field] = text);
      const text = await input({ ...step, ...options, value: draft[field] ?? options.value, onChange });
      if (text !== undefined) draft[field] = text;
      return text !== undefined;
    };
  }

  private async askHarness(step: Step) {
    const { draft } = this;
    const load = async () => {
      const agents = await this.hitch.host.profiles.agents();
      return HARNESSES.map((value) => {
        const missing = agents.some(({ harness, installed }) => harness === value.id && !installed);
        const description = value.program ? (missing ? 'not installed' : '') : 'any other, by its command';
        return { label: value.name, description, value };
      });
    };
    const picked = await pick({ ...step, placeholder: 'Choose the agent', load, active: draft.harness });
    if (picked && picked.value !== draft.harness) this.change({ harness: picked.value, source: undefined });
    return picked;
  }

  private async askSource(step: Step) {
    const { harness, source } = this.draft;
    const sources = harness ? sourcesOf(harness) : [];
    const items = sources.map((value) => ({ label: value.label, detail: value.detail, value }));
    const active = sources.find(({ label }) => label === source?.label);
    const picked = await pick({ ...step, placeholder: 'Choose where the model comes from', items, active });
    if (picked && picked.value !== active) this.change({ source: picked.value });
    return picked;
  }

  /** A model belongs to its source, and a key must not go to another one unseen. */
  private change(answers: Draft): void {
    Object.assign(this.draft, answers, { model: undefined, effort: undefined, key: undefined });
    this.models = [];
  }

  private async listModels(signal: AbortSignal): Promise<Model[]> {
    const { harnesses, redactor } = this.hitch.host;
    const { key = '' } = this.draft;
    redactor.add(key);
    const profile = { ...profileOf(this.draft, key), name: 'new', mode: 'ask' as const, env: {} };
    const baseUrl = profile.provider?.baseUrl;
    try {
      if (!baseUrl) return (await inspect(harnesses, { ...profile, model: undefined }, signal)).models;
      return (await serverModels({ ...profile.provider, baseUrl }, signal)).map((id) => ({ id, label: id }));
    } catch (error) {
      // All that the profile can lack so far is the model.
      const needsModel = failureOf(error).kind === 'bad-profile' && profile.provider;
      const advice = `${this.draft.harness?.name} lists no models for a key. Type the name that its vendor uses.`;
      throw new Error(needsModel ? advice : redactor.text(messageOf(error)), { cause: error });
    }
  }

  private async askModel(step: Step) {
    const { draft } = this;
    const own = [{ label: 'Default', description: "The agent's own", value: undefined }];
    const { provider } = profileOf(draft, '');
    // With a key, an agent has a default if it starts without a model. A server has none that the agent could know.
    const [early, late] = !provider ? [own, []] : provider.baseUrl ? [[], []] : [[], own];
    const typed = draft.model && !this.models.some(({ id }) => id === draft.model) ? [draft.model] : [];
    const picked = await pick<string | undefined>({
      ...step,
      placeholder: 'Choose a model, or type its name',
      items: [...early, ...typed.map((value) => ({ label: value, value }))],
      load: async (signal) => [...late, ...modelChoices((this.models = await this.listModels(signal)))],
      typed: (name) => name,
      active: draft.model,
    });
    if (picked && picked.value !== draft.model) Object.assign(draft, { model: picked.value, effort: undefined });
    return picked;
  }

  private async askEffort(step: Step, efforts: string[]) {
    const items = [{ label: 'Default', description: "The agent's own", value: undefined }, ...effortChoices(efforts)];
    const picked = await pick({
      ...step,
      placeholder: 'Choose how hard the model thinks',
      items,
      active: this.draft.effort,
    });
    if (picked) this.draft.effort = picked.value;
    return picked;
  }

  private async askMode(step: Step) {
    const items = MODES.map((value) => ({ ...MODE_TEXT[value], value }));
    const placeholder = 'Choose what the agent may do without asking';
    const picked = await pick({ ...step, placeholder, items, active: this.draft.mode ?? 'edit' });
    if (picked) this.draft.mode = picked.value;
    return picked;
  }

  private askName(step: Step) {
    const { harness, account, model } = profileOf(this.draft, '');
    const own = this.hitch.host.profiles.list([]);
    const isTaken = (name: string) =>
      own.some((each) => each.name === name) || harnessById(name)?.program !== undefined;
    return this.text('name', {
      prompt: 'A name for the profile.',
      value: unusedName([harness, account ?? model?.split('/').at(-1)].filter(Boolean).join('-'), isTaken),
      check: (name) => (isTaken(name) ? `There is a profile "${plain(name)}" already.` : needed('a name')(name)),
    })(step);
  }

  private async save(name: string): Promise<void> {
    const { draft } = this;
    const { secrets } = this.hitch.context;
    const [stored, mentioned] = [await secrets.keys(), this.hitch.host.profiles.secretNames()];
    const secret = unusedName(name, (each) => mentioned.has(each) || stored.includes(secretKey(each)));
    const written = JSON.parse(JSON.stringify(profileOf(draft, { secret }))) as object;
    Profiles.parse(name, written);
    await settings.changeProfile(name, () => written);
    if (hasProvider(draft) && draft.key) await secrets.store(secretKey(secret), draft.key);
  }

  private async offer(name: string, canUse: boolean, canSignIn: boolean): Promise<void> {
    const buttons = [...(canSignIn ? ['Sign In'] : []), ...(canUse ? ['Use in Chat'] : [])];
    // A notification would cover the chat's message box.
    if (buttons.length === 0) return say(`the profile "${name}" is saved`);
    const text = `The profile "${name}" is saved in your user settings.`;
    const answer = await window.showInformationMessage(plain(text), ...buttons);
    if (answer === 'Sign In') await commands.executeCommand('hitch.signIn', { profiles: [name] });
    if (answer !== 'Use in Chat') return;
    await this.chat.open();
    this.chat.chooseProfile(name);
    await commands.executeCommand('hitch.openChat');
  }
}
