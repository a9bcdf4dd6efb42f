// The models on offer, and the model and effort that the next prompt goes with.
import { FailureError } from '../../core/failure';
import type { Model } from '../harness';
import { NAME } from './launch';
import type { Rpc } from './rpc';
import { modelsReply, type ListedModel } from './wire';

export async function listModels(rpc: Rpc, cursor?: string): Promise<ListedModel[]> {
  const { data, nextCursor } = modelsReply.parse(await rpc.call('model/list', { cursor }));
  return nextCursor ? [...data, ...(await listModels(rpc, nextCursor))] : data;
}

const effortsOf = (model: ListedModel) => model.supportedReasoningEfforts.map((each) => each.reasoningEffort);

/** A model that Codex does not list may be a provider's own, so the provider judges it and its effort. */
export class ModelChoice {
  constructor(
    private readonly listed: ListedModel[],
    public model: string,
    private effort: string | undefined,
  ) {}

  offered(): Model[] {
    return this.listed.map((each) => ({
      id: each.model,
      label: each.displayName,
      detail: each.description,
      efforts: effortsOf(each),
    }));
  }

  /** What is wrong with this effort for the chosen model, if anything. */
  objection(effort: string): string | undefined {
    const known = this.known();
    if (!known || effortsOf(known).includes(effort)) return undefined;
    return `the model "${this.model}" has no effort "${effort}", only ${effortsOf(known).join(', ')}`;
  }

  /** @throws FailureError */
  setEffort(effort: string): void {
    const objection = this.objection(effort);
    if (!objection) this.effort = effort;
    else throw new FailureError({ kind: 'bad-profile', message: `${NAME} cannot change the effort: ${objection}.` });
  }

  forTurn(): { model: string; effort?: string } {
    const { model, effort } = this;
    return { model, effort: effort && this.objection(effort) ? this.known()?.defaultReasoningEffort : effort };
  }

  private known(): ListedModel | undefined {
    return this.listed.find(({ model }) => model === this.model);
  }
}
