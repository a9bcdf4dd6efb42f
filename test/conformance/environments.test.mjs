// The core of the suite, with the real Claude Code on the other side of each kind of environment.
import { afterAll, beforeAll, describe } from 'vitest';
import { PathMap } from '../../src/runtime/environments/paths';
import { CAN_GO_FAR, openFar, share } from '../support/far.mjs';
import { sharedAgent } from './bench.mjs';
import { claudeCode } from './drivers/claude-code.mjs';
import { amending } from './scenarios/amending.mjs';
import { conversations } from './scenarios/conversations.mjs';
import { edits } from './scenarios/edits.mjs';
import { modes } from './scenarios/modes.mjs';
import { stopping } from './scenarios/stopping.mjs';
import { turns } from './scenarios/turns.mjs';

describe.skipIf(!CAN_GO_FAR)('Claude Code', () => {
  let far;
  beforeAll(async () => {
    process.umask(0);
    far = await openFar({ hostPids: true });
  });
  afterAll(() => far?.close());

  describe.each(['container', 'ssh', 'user'])('in the environment %s', (place) => {
    const driver = {
      ...claudeCode,
      // Some scenarios use a file beside the workspace.
      site: ({ root }) => ({ folders: [root], paths: new PathMap() }),
      profile(world) {
        share(world.sandbox.root);
        Object.assign(world.sandbox.env, far.env);
        return { ...claudeCode.profile(world), command: ['claude'], environment: far.places[place] };
      },
    };
    const shared = sharedAgent(driver);
    describe('a turn', () => turns(driver, shared));
    describe('an edit', () => edits(driver, shared));
    describe('the mode', () => modes(driver, shared));
    describe('Stop', () => stopping(driver, shared));
    describe('an edit that the user changes', () => amending(driver, shared));
    describe('a conversation', () => conversations(driver));
  });
});
