// Grok's own requests for a question and for leave to begin on a plan.
import type { OpenTurn } from '../acp/agent';
import { planSchema, questionsSchema } from './wire';

export async function askQuestions(params: unknown, turn: OpenTurn, withdrawn: AbortSignal) {
  const questions = questionsSchema.parse(params).questions.map(({ question, options, multiSelect = false }) => ({
    text: question,
    options: options.map(({ label, description }) => ({ label, detail: description })),
    multiple: multiSelect,
  }));
  const given = (await turn.ask(questions, withdrawn)) ?? [];
  const answers = questions.flatMap(({ text }, index) => (given[index]?.length ? [[text, given[index]] as const] : []));
  return answers.length > 0 ? { outcome: 'accepted', answers: Object.fromEntries(answers) } : { outcome: 'cancelled' };
}

export async function approvePlan(params: unknown, turn: OpenTurn, withdrawn: AbortSignal) {
  const text = planSchema.parse(params).planContent || 'Grok wants to begin, and has written no plan.';
  const decision = await turn.approve({ kind: 'plan', text }, undefined, withdrawn);
  return decision?.allow ? { outcome: 'approved' } : { outcome: 'cancelled', feedback: decision?.reason };
}
