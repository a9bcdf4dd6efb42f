import type { ChatState } from '../core/messages';

export function Meter(_props: { state: ChatState }) {
  return null;
}
