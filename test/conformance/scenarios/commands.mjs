// The "/" menu. These steps join a scenario that has started an agent with a skill.
import { expect } from 'vitest';
import { COMPLETED } from './steps.mjs';

export const DUNLIN = '---\nname: dunlin\ndescription: Rings a dunlin\n---\nUse the smallest ring.\n';

/** They would change the mode, the model or the login behind Hitch's back. */
const UNDERMINING = /^(always-approve|yolo|auto|permissions|model|effort|config|login|logout)$/;

export async function expectCommands(bench, agent, { limits = {} }) {
  const { connection } = agent;
  const requests = bench.model.requests.length;
  const commands = (await connection.commands?.()) ?? [];
  const names = commands.map(({ name }) => name);
  expect(bench.model.requests).toHaveLength(requests);
  expect(names).toEqual([...new Set(names)]);
  expect(names.filter((name) => !/^[\w:.-]+$/.test(name) || !connection.isCommand(name))).toEqual([]);
  expect(names.filter((name) => UNDERMINING.test(name))).toEqual([]);

  const skill = commands.find(({ name }) => /(^|:)dunlin$/.test(name));
  if (limits.skillCommands) return expect(skill).toBeUndefined();
  expect(skill?.description).toContain('Rings a dunlin');
  expect((await agent.turn(`/${skill.name} on the left leg`)).end).toEqual(COMPLETED);
  const sent = JSON.stringify(bench.lastRequest().body);
  expect([sent.includes('Use the smallest ring.'), sent.includes('on the left leg')]).toEqual([true, true]);
}
