import { useId, useState } from 'preact/hooks';
import type { Answers, Question } from '../../core/events';
import type { Item } from '../../core/items';
import { Button, Icon, isEnter } from '../controls';
import type { Reply, Transcript } from '../log/transcript';
import { act } from '../dock/draft';
import { answerOf } from './words';

interface QuestionsProps {
  item: Extract<Item, { kind: 'question' }>;
  forms: Transcript['forms'];
}

const NO_REPLY: Reply = { chosen: [], own: '' };

export function Questions({ item, forms }: QuestionsProps) {
  if (item.open) return <Form item={item} forms={forms} />;
  return (
    <div class="answered">
      {item.questions.map(({ text }, index) => (
        <div class="notice">
          <Icon name="question" />
          <span>
            {text} <span class="answer">{answerOf(item, index)}</span>
          </span>
        </div>
      ))}
    </div>
  );
}

function Form({ item: { id, questions }, forms }: QuestionsProps) {
  const [replies, setReplies] = useState(() => forms.get(id) ?? questions.map(() => NO_REPLY));
  const change = (index: number, reply: Reply) => {
    const next = replies.with(index, reply);
    forms.set(id, next);
    setReplies(next);
  };
  const answers = replies.map(({ chosen, own }) => (own.trim() ? [...chosen, own.trim()] : chosen));
  const complete = answers.every((answer) => answer.length > 0);
  const send = (given?: Answers) => act(given ? { type: 'answer', id, answers: given } : { type: 'answer', id });
  const submitOnEnter = (event: KeyboardEvent) => {
    if (!isEnter(event) || !complete || !(event.target instanceof HTMLInputElement)) return;
    // Or the key would go on to break a line in the composer.
    event.preventDefault();
    send(answers);
  };

  return (
    <div class="card question" role="group" aria-label="Question" tabIndex={-1} onKeyDown={submitOnEnter}>
      {questions.map((question, index) => (
        <Field question={question} reply={replies[index] ?? NO_REPLY} onChange={(reply) => change(index, reply)} />
      ))}
      <div class="actions">
        <Button
          primary
          disabled={!complete}
          title={complete ? undefined : 'Answer every question, or skip'}
          onPress={() => send(answers)}
        >
          Submit
        </Button>
        <Button onPress={() => send()}>Skip</Button>
      </div>
    </div>
  );
}

function Field({ question, reply, onChange }: { question: Question; reply: Reply; onChange: (reply: Reply) => void }) {
  const group = useId();
  const { text, options, multiple } = question;
  // Where only one answer is wanted, an option and the user's own words replace each other.
  const choose = (label: string) => {
    if (!multiple) return onChange({ chosen: [label], own: '' });
    const labels = options.map((option) => option.label);
    onChange({ ...reply, chosen: labels.filter((other) => reply.chosen.includes(other) !== (other === label)) });
  };
  return (
    <fieldset>
      <legend class="card-title">{text}</legend>
      {multiple && options.length > 1 && <p class="hint">Choose all that apply</p>}
      {options.map(({ label, detail }) => (
        <label class="option">
          <input
            type={(multiple ? 'checkbox' : 'radio') as 'radio'}
            name={group}
            checked={reply.chosen.includes(label)}
            onChange={() => choose(label)}
          />
          <span>
            {label} {detail && <span class="quiet">{detail}</span>}
          </span>
        </label>
      ))}
      <input
        type="text"
        class="own"
        aria-label="Your own answer"
        placeholder={options.length > 0 ? 'Or in your own words' : 'Your answer'}
        value={reply.own}
        onInput={(event) => onChange({ chosen: multiple ? reply.chosen : [], own: event.currentTarget.value })}
      />
    </fieldset>
  );
}
