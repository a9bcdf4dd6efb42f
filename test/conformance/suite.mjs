// The one scenario suite. Every harness runs all of it; what differs between them is in its driver.
import { describe } from 'vitest';
import { sharedAgent } from './bench.mjs';
import { amending } from './scenarios/amending.mjs';
import { canaries } from './scenarios/canaries.mjs';
import { context } from './scenarios/context.mjs';
import { conversations } from './scenarios/conversations.mjs';
import { edits } from './scenarios/edits.mjs';
import { failures } from './scenarios/failures.mjs';
import { features } from './scenarios/features.mjs';
import { forks } from './scenarios/forks.mjs';
import { lifetime } from './scenarios/lifetime.mjs';
import { limits } from './scenarios/limits.mjs';
import { modes } from './scenarios/modes.mjs';
import { output } from './scenarios/output.mjs';
import { profiles } from './scenarios/profiles.mjs';
import { resuming } from './scenarios/resuming.mjs';
import { steering } from './scenarios/steering.mjs';
import { served } from './scenarios/served.mjs';
import { stopping } from './scenarios/stopping.mjs';
import { turns } from './scenarios/turns.mjs';

/** @param {import('./drivers/contract.mjs').Driver} driver */
export function conformance(driver) {
  describe(driver.name, () => {
    const shared = sharedAgent(driver);
    const afterRetries = failures(driver);
    describe('a turn', () => turns(driver, shared));
    describe('the chat', () => output(driver, shared));
    describe('an edit', () => edits(driver, shared));
    describe('the mode', () => modes(driver, shared));
    describe('Stop', () => stopping(driver, shared));
    describe('an edit that the user changes', () => amending(driver, shared));
    describe('the agent', () => features(driver, shared));
    describe('a message during a turn', () => steering(driver, shared));
    describe('the context', () => context(driver, shared));
    describe('a conversation', () => conversations(driver));
    describe('a limit', () => limits(driver));
    describe('a history', () => resuming(driver));
    describe('a fork', () => forks(driver));
    describe('the process', () => lifetime(driver));
    describe('a profile', () => profiles(driver));
    describe("Hitch's own server", () => served(driver));
    describe('among canaries, it', () => canaries(driver));
    afterRetries();
  });
}
