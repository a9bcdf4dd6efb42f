// The page's only door to VS Code.
import type { HostMessage, PageMessage } from '../core/messages';

/** Outlasts a reload. */
interface Saved {
  /** Tells the host which session a tab had. */
  session?: string;
  /** Left by a release that kept the draft in the page. */
  draft?: string;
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
export const inheritedDraft = api.getState()?.draft ?? '';

onHost((message) => message.type === 'reset' && api.setState({ session: message.state.session }));
