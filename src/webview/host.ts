// The page's only door to VS Code.
import type { HostMessage, PageMessage } from '../core/messages';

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
export const onHost = (listener: (message: HostMessage) => void): void =>
  window.addEventListener('message', (event: MessageEvent<HostMessage>) => listener(event.data));
export const savedDraft = (): string => api.getState()?.draft ?? '';
export const saveDraft = (draft: string): void => api.setState({ draft });
