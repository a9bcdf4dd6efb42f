// Models and efforts as rows of a quick pick.
import type { Model } from '../harnesses/harness';
import { mark, type Choice } from './prompts';

export const modelChoices = (models: Model[], current?: string): Choice<string>[] =>
  models.map(({ id, label, detail }) => {
    return { label, description: mark(id === current, id === label ? '' : id), detail, value: id };
  });

export const effortChoices = (efforts: string[], current?: string): Choice<string>[] =>
  efforts.map((value) => ({ label: value, description: mark(value === current), value }));
