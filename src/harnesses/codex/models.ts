// The models on offer, and the model and effort that the next prompt goes with.
import { FailureError } from '../../core/failure';
import type { Model } from '../harness';
import { NAME } from './launch';
import type { Rpc } from './rpc';
import { modelsReply, type ListedModel } from './wire';

async function listModels(rpc: Rpc, cursor?: string): Promise<ListedModel[]> {
  const { data, nextCursor } = modelsReply.parse(await rpc.call('model/list', { cursor }));
  return nextCursor ? [...data, ...(await listModels(rpc, nextCursor))] : data;
}

const effortsOf = (model: ListedModel) => model.supportedReasoningEfforts.map((each) => each.reasoningEffort);

/** A model that Codex does not list may be a provider's own, so the provider judges it and its effort. */
export class ModelChoice {
  /** Without an effort, the thread keeps the one that it has. */
  current: { model: string; effort?: string } = { model: '' };
  private chosenEffort?: string;
  /** Asked for only when needed: offline, Codex takes 5 s to answer. */
  private listed?: Promise<ListedModel[]>;

  constructor(private readonly rpc: Rpc) {}

  async offered(): Promise<Model[]> {
    return (await this.list()).map((each) => ({
      id: each.model,
      label: each.displayName,
      detail: each.description,
      efforts: effortsOf(each),
    }));
  }

  async setModel(model: string): Promise<void> {
    const known = await this.known(model);
    const effort = this.chosenEffort ?? this.current.effort;
    const fits = !known || !effort || effortsOf(known).includes(effort);
    this.current = { model, effort: fits ? effort : known.defaultReasoningEffort };
  }

  /** @throws FailureError */
  async setEffort(effort: string): Promise<void> {
    const known = await this.known(this.current.model);
    if (known && !effortsOf(known).includes(effort)) {
      const message = `${NAME}'s model "${known.model}" has no "effort" named "${effort}". Choose one of ${effortsOf(known).join(', ')}.`;
      throw new FailureError({ kind: 'bad-profile', message, fixes: [{ action: 'edit-profiles' }] });
    }
    this.chosenEffort = effort;
    this.current = { ...this.current, effort };
  }

  private list(): Promise<ListedModel[]> {
    return (this.listed ??= listModels(this.rpc));
  }

  private async known(id: string): Promise<ListedModel | undefined> {
    return (await this.list()).find(({ model }) => model === id);
  }
}
