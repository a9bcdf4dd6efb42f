// What the demo's model says. It decides each step from the results of its tool calls, so it never claims
// something that did not happen.
import { join } from 'node:path';
import { tools } from '../test/support/tools.mjs';

const BUG = 'sum += item.price;';
const FIX = 'sum += item.price * item.quantity;';
const TEST_COMMAND = 'node --test';
const MOST_STEPS = 4; // read, edit, test, sum up

const { read, edit, shell } = tools.opencode;
const code = (language, text) => `\`\`\`${language}\n${text}\n\`\`\``;
const quote = (output) => code('text', output.trim().slice(-600).replaceAll('```', "'''"));

function verdict(output) {
  const [passed, failed] = ['pass', 'fail'].map((word) => new RegExp(`\\b${word} (\\d+)`).exec(output)?.[1]);
  if (!passed || !failed) return `I have no test result. For \`${TEST_COMMAND}\` I was told:\n\n${quote(output)}`;
  return failed === '0' ? `**All ${passed} tests pass.**` : `**Tests still fail:** ${failed} failed, ${passed} passed.`;
}

function fixBug(file, [edited, tested]) {
  if (edited === undefined) {
    return {
      thinking: 'The failing test buys three ropes. The loop adds each price once and never looks at the quantity.',
      text: '`subtotal` ignores the quantity of each item. One line fixes that.',
      tool: edit(file, BUG, FIX),
    };
  }
  if (!edited.startsWith('Edit applied')) {
    return {
      text: `The edit was not made, so I changed nothing. Write again to retry. I was told:\n\n${quote(edited)}`,
    };
  }
  if (tested === undefined) return { text: 'Now the tests.', tool: shell(TEST_COMMAND) };
  const paragraphs = [
    '### Fixed the subtotal',
    '`subtotal` in `cart.js` counted each item once, whatever its quantity. The loop now reads:',
    code('js', `for (const item of cart) {\n  ${FIX}\n}`),
    verdict(tested),
    'The edit is listed under **Changes**, where you can keep or undo it.',
  ];
  return { text: paragraphs.join('\n\n') };
}

function confirmFix([tested]) {
  if (tested === undefined)
    return { text: 'The bug is already fixed. I will run the tests.', tool: shell(TEST_COMMAND) };
  return { text: `I changed nothing: \`cart.js\` already has this line.\n\n${code('js', FIX)}\n\n${verdict(tested)}` };
}

function nextStep(file, [source, ...later]) {
  if (source === undefined) {
    return {
      thinking: 'A test of the cart fails. I should read the code before I change it.',
      text: 'I am a **scripted model**: whatever you type, I go after the bug in this sample. First I read `cart.js`.',
      tool: read(file),
    };
  }
  if (source.includes(BUG)) return fixBug(file, later);
  if (source.includes(FIX)) return confirmFix(later);
  return { text: `I did not find the line that my script fixes, \`${BUG}\`, in \`cart.js\`, so I changed nothing.` };
}

/** The steps for the scripted model server, for the copy of the sample in `folder`. */
export function demoScript(folder) {
  const step = ({ messages }) => {
    const turn = messages.slice(messages.findLastIndex(({ role }) => role === 'user'));
    const results = turn.filter(({ role }) => role === 'tool').map(({ text }) => text);
    return { ...nextStep(join(folder, 'cart.js'), results), delayMs: 25 };
  };
  return Array.from({ length: MOST_STEPS }, () => step);
}
