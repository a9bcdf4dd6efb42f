// The board's only door to VS Code, and its copy of what the host owns.
import { signal } from '@preact/signals';
import type { BoardRequest, BoardState, RacePlan } from '../../core/board';

/** Outlasts a reload. */
interface Saved {
  /** Tells the host which race the tab had. */
  race?: string;
  /** The form, until it is started. */
  plan?: RacePlan;
}

declare function acquireVsCodeApi(): {
  postMessage(message: BoardRequest): void;
  getState(): Saved | undefined;
  setState(state: Saved): void;
};

const api = acquireVsCodeApi();

export const post = (message: BoardRequest): void => api.postMessage(message);
export const board = signal<BoardState>();
export const savedPlan = (): RacePlan | undefined => api.getState()?.plan;
export const savePlan = (plan: RacePlan): void => api.setState({ plan });

window.addEventListener('message', ({ data }: MessageEvent<BoardState>) => {
  const { race } = data;
  const plan = savedPlan();
  // A look at an earlier race must not cost what was typed.
  api.setState({ race: race?.id, plan: race && race.prompt === plan?.prompt ? undefined : plan });
  board.value = data;
});
