// What Hitch adds to a prompt, and what it notes of the answer.
import type { ContentBlock } from '@agentclientprotocol/sdk';
import type { OpenTurn, Send } from '../acp/agent';
import type { PromptResult } from '../acp/wire';
import type { Chat } from './chats';
import type { Translator } from './translate';

/** The CLI counts thinking in neither the output nor the total. */
function withThinking(result: PromptResult): PromptResult {
  if (!result.usage) return result;
  const { inputTokens, outputTokens, thoughtTokens = 0 } = result.usage;
  const output = outputTokens + thoughtTokens;
  return { ...result, usage: { ...result.usage, outputTokens: output, totalTokens: inputTokens + output } };
}

function reminderOf(blocks: ContentBlock[], steps: string[]): string {
  const prompt = blocks.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n\n');
  return [
    '<unfinished_turn>',
    'The user sent this prompt earlier, and your turn was stopped or failed. Take it up only if they ask you to.',
    `<prompt>\n${prompt}\n</prompt>`,
    ...(steps.length > 0 ? ['By then you had made these calls:', ...steps] : []),
    '</unfinished_turn>',
  ].join('\n');
}

export class Prompts {
  constructor(
    private readonly chat: Chat,
    private readonly translator: Translator,
    private preface?: string,
  ) {}

  async send(blocks: ContentBlock[], send: Send, turn: OpenTurn): Promise<PromptResult> {
    const { chat, translator } = this;
    // A slash command counts only at the very start.
    const isCommand = blocks[0]?.type === 'text' && blocks[0].text.startsWith('/');
    const added = isCommand ? [] : [this.preface, chat.reminder];
    translator.steps = [];
    translator.retrying = false;
    let result: PromptResult | undefined;
    try {
      result = await send([...added.flatMap((text) => (text ? { type: 'text' as const, text } : [])), ...blocks]);
      if (result.stopReason === 'end_turn' && translator.retrying) {
        turn.emit({ type: 'notice', level: 'warning', text: 'The model gave no answer. Send the prompt again.' });
      }
      return withThinking(result);
    } finally {
      translator.release();
      // The CLI drops a turn from the history if its answer fails or is stopped, with all that the turn has done.
      if (!isCommand && (!result || result.stopReason === 'cancelled') && !chat.hasKeptPrompt()) {
        chat.remind(`${chat.reminder}\n${reminderOf(blocks, translator.steps)}`.trim());
      } else if (!isCommand) {
        this.preface = undefined;
        chat.remind('');
      }
      turn.emit({ type: 'thread', id: chat.id, at: chat.point() });
    }
  }
}
