// The page's only door to VS Code.
import type { PageMessage } from '../core/messages';

interface Saved {
  draft: string;
}

declare function acquireVsCodeApi(): {
  postMessage(message: PageMessage): void;
  getState(): Saved | undefined;
  setState(state: Saved): void;
};

const api = acquireVsCodeApi();

export const post = (message: PageMessage): void => api.postMessage(message);
export const savedDraft = (): string => api.getState()?.draft ?? '';
export const saveDraft = (draft: string): void => api.setState({ draft });
