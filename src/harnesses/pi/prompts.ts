// How the user's words get to Pi. Each call settles when Pi has taken them, which is before the model has answered.
import { commandIn } from '../../core/attachments';
import { messageOf } from '../../core/failure';
import type { Log } from '../../core/log';
import { COMPACT } from '../commands';
import type { Prompt } from '../harness';
import type { Channel } from './channel';

const picturesOf = (images: Prompt['images']) => images?.map((image) => ({ type: 'image', ...image }));

export function sendPrompt(channel: Channel, { context, text, images }: Prompt, log: Log): Promise<unknown> {
  // Only Pi's terminal knows this command. Here it would go to the model.
  const called = commandIn(text);
  if (called?.name === COMPACT) {
    return channel.request('compact', { customInstructions: called.args || undefined }).catch((error: unknown) => {
      // Pi has said so in a notice, and nothing has gone wrong.
      if (!/Nothing to compact|Already compacted/.test(messageOf(error))) throw error;
    });
  }
  if (context.length > 0) channel.order({ context }).catch((error: unknown) => log.warn(messageOf(error)));
  // "followUp" is for when an extension has just begun a run of its own.
  return channel.request('prompt', { message: text, images: picturesOf(images), streamingBehavior: 'followUp' });
}

export function sendSteer(channel: Channel, { context, text, images }: Prompt): Promise<unknown> {
  // One message, since Pi takes one from its queue for each model call.
  const message = [...context, text].join('\n\n');
  // Pi's own `steer` would leave it in the queue if the run has just ended. This begins another.
  return channel.request('prompt', { message, images: picturesOf(images), streamingBehavior: 'steer' });
}
