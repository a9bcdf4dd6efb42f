import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { LimitWatch } from '../../../src/sessions/limit-watch';
import { Rests } from '../../../src/sessions/rests';
import { Timeouts } from '../../../src/sessions/timeouts';
import { createProject } from '../../support/project.mjs';

const MINUTE = 60_000;
const limit = { kind: 'rate-limited', message: 'Too fast.' };
const retry = (more) => ({ type: 'retry', attempt: 1, reason: '429', limit, ...more });

beforeEach(() => void vi.useFakeTimers({ now: Date.UTC(2026, 11, 26) }));
afterEach(() => void vi.useRealTimers());

describe("a harness's own retries", () => {
  function watching(hasFallback) {
    const giveUp = vi.fn();
    return { giveUp, watch: new LimitWatch(hasFallback, giveUp) };
  }

  it('get 30 s from the first, and anew once the model has answered', () => {
    const { watch, giveUp } = watching(true);
    watch.see(retry());
    vi.advanceTimersByTime(29_000);
    watch.see({ type: 'text', id: '1', delta: 'Back.' });
    watch.see(retry());
    vi.advanceTimersByTime(29_000);
    watch.see(retry({ delayMs: 20_000 }));
    expect(giveUp).not.toHaveBeenCalled();
    vi.advanceTimersByTime(1000);
    expect(giveUp.mock.calls).toEqual([[limit]]);
  });

  it.each([
    ['a reset in 31 s', true, () => ({ limit: { ...limit, resetsAt: Date.now() + 31_000 } }), 1],
    ['a reset in 29 s', true, () => ({ limit: { ...limit, resetsAt: Date.now() + 29_000 } }), 0],
    ['a pause of 31 s', true, () => ({ delayMs: 31_000 }), 1],
    ['a pause that is not for a limit', true, () => ({ delayMs: 31_000, limit: undefined }), 0],
    ['no credit', false, () => ({ limit: { ...limit, kind: 'out-of-credit' } }), 1],
    ['a pause of 4 minutes', false, () => ({ delayMs: 4 * MINUTE }), 0],
    ['a pause of an hour', false, () => ({ delayMs: 60 * MINUTE }), 1],
  ])('with %s (fallback: %s) are given up at once, or not', (_, hasFallback, fields, times) => {
    const { watch, giveUp } = watching(hasFallback);
    watch.see(retry(fields()));
    vi.advanceTimersByTime(hasFallback ? 0 : 10 * MINUTE);
    expect(giveUp).toHaveBeenCalledTimes(times);
  });
});

describe('the idle timeout', () => {
  function expiresAfter(timeouts, event) {
    const [clock, start] = [new Timeouts(() => false), Date.now()];
    let after;
    clock.start({ name: 'a', timeouts }, () => (after ??= (Date.now() - start) / MINUTE));
    if (event) clock.see(event);
    vi.advanceTimersByTime(30 * MINUTE);
    return after;
  }
  const tool = { type: 'tool-start', id: '1', call: {} };

  it('is ten minutes by default, and 0 turns it off', () => {
    expect([expiresAfter(), expiresAfter({ idleSeconds: 0 })]).toEqual([10, undefined]);
  });

  it('spares a quiet tool, unless the profile sets it', () => {
    expect([expiresAfter({}, tool), expiresAfter({ idleSeconds: 60 }, tool)]).toEqual([undefined, 1]);
  });

  it('begins after a pause that the harness has announced', () => {
    expect(expiresAfter({ idleSeconds: 60 }, retry({ delayMs: 2 * MINUTE }))).toBe(3);
  });
});

describe('a rest', () => {
  function setUp() {
    const file = join(createProject({}).base, 'rests.json');
    const profile = { harness: 'codex', model: 'large' };
    const open = () => new Rests(file, { choice: () => ({ profile }) }, { warn() {} });
    return { file, profile, open, rests: open() };
  }
  const minutes = (rests) => (rests.until('a') - Date.now()) / MINUTE;

  it('doubles up to half an hour, counts sessions that meet one limit once, and begins anew after an answer', () => {
    const { rests } = setUp();
    const lengths = Array.from({ length: 7 }, () => {
      rests.limited('a', limit);
      rests.limited('a', limit);
      const length = minutes(rests);
      vi.advanceTimersByTime(length * MINUTE);
      return length;
    });
    expect([lengths, rests.until('a')]).toEqual([[1, 2, 4, 8, 16, 30, 30], undefined]);
    rests.wake('a');
    rests.limited('a', limit);
    expect(minutes(rests)).toBe(1);
  });

  it('lasts until the reset, in other windows too, or until the profile has another model', () => {
    const { rests, open, profile } = setUp();
    rests.limited('a', { ...limit, resetsAt: Date.now() + 300 * MINUTE });
    profile.mode = 'ask';
    expect(minutes(open())).toBe(300);
    profile.model = 'small';
    expect(open().until('a')).toBeUndefined();
  });

  it('of version 1 is read', () => {
    const { rests, file } = setUp();
    copyFileSync(new URL('../../fixtures/v1/rests.json', import.meta.url), file);
    expect(minutes(rests)).toBe(300);
  });

  it('takes the place of a damaged file, and leaves a newer one as it is', () => {
    const { rests, open, file } = setUp();
    writeFileSync(file, '{"vers');
    rests.limited('a', limit);
    expect(minutes(open())).toBe(1);
    writeFileSync(file, '{"version":2}');
    rests.limited('a', limit);
    expect([minutes(rests), readFileSync(file, 'utf8')]).toEqual([1, '{"version":2}']);
  });
});
