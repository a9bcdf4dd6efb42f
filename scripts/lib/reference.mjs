// docs/reference.md, from the manifest.
import { join } from 'node:path';
import { format, resolveConfig } from 'prettier';
import { ROOT } from './process.mjs';

export const REFERENCE = join(ROOT, 'docs/reference.md');

const SCOPES = { application: 'User', resource: 'User, workspace' };
const MENUS = {
  'editor/title': 'editor title',
  'editor/context': 'editor menu',
  'hitch.editor': 'editor menu',
  'explorer/context': 'Explorer menu',
  'scm/title': 'Source Control',
  'view/title': 'view title',
  'view/item/context': 'view row',
};

const code = (text) => `\`${text}\``;
const json = (value) => (value === undefined ? '' : code(JSON.stringify(value)));
const unique = (list) => [...new Set(list)];
const table = (head, rows) =>
  [head, head.map(() => '---'), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n');

const choicesOf = (schema) => (schema.anyOf ?? schema.oneOf)?.flatMap(choicesOf) ?? [schema];
const isSecret = ({ properties }) => properties?.prefix !== undefined;

function typeOf(schema) {
  const names = choicesOf(schema).flatMap((choice) => {
    if (choice.enum ?? choice.const) return (choice.enum ?? [choice.const]).map(json);
    if (isSecret(choice)) return '[secret](profiles.md#secrets)';
    if (choice.items) return `list of ${typeOf(choice.items)}s`;
    if (choice.additionalProperties) return `by name: ${typeOf(choice.additionalProperties)}`;
    return choice.type;
  });
  return unique(names).join(', ');
}

const meaningOf = ({ markdownDescription, description = '' }) =>
  markdownDescription?.replace(/`#(.+?)#`/g, '`$1`') ?? description.replaceAll('<', '\\<');

/** Rows for all that is inside a value. Alternatives that share a field share its row. */
function fieldRows(schema, path = []) {
  const fields = choicesOf(schema)
    .filter((choice) => !isSecret(choice))
    .flatMap((choice) => Object.entries(choice.properties ?? {}));
  const named = [...Map.groupBy(fields, ([name]) => name)].flatMap(([name, entries]) => {
    const anyOf = entries.map(([, field]) => field);
    const meaning = unique(anyOf.map(meaningOf)).join(' ').trim();
    const row = [code([...path, name].join('.')), typeOf({ anyOf }), json(anyOf[0].default), meaning];
    return [row, ...fieldRows({ anyOf }, [...path, name])];
  });
  const maps = choicesOf(schema).flatMap(({ additionalProperties }) => additionalProperties || []);
  return [...named, ...maps.flatMap((value) => fieldRows(value, path.length > 0 ? [...path, '<name>'] : []))];
}

function settings({ configuration }) {
  const all = Object.entries(configuration.properties);
  const rows = all.map(([key, each]) => [
    code(key),
    typeOf(each),
    json(each.default),
    SCOPES[each.scope],
    meaningOf(each),
  ]);
  const parts = all
    .map(([key, schema]) => [key, fieldRows(schema)])
    .filter(([, fields]) => fields.length > 0)
    .flatMap(([key, fields]) => [`### Fields in ${code(key)}`, table(['Field', 'Type', 'Default', 'Meaning'], fields)]);
  return [table(['Setting', 'Type', 'Default', 'Set in', 'Meaning'], rows), ...parts];
}

function keys({ keybindings, commands }) {
  const chord = (key) => key.replace(/\b\w/g, (letter) => letter.toUpperCase());
  const rows = keybindings.map(({ command, key, mac = key }) => [
    commands.find((each) => each.command === command).title,
    chord(key),
    chord(mac),
  ]);
  return table(['Command', 'Windows, Linux', 'macOS'], rows);
}

function commandTable({ commands, menus: { commandPalette, ...menus } }) {
  const placesOf = (id) => [
    ...(commandPalette.some(({ command, when }) => command === id && when === 'false') ? [] : ['palette']),
    ...Object.entries(menus)
      .filter(([, items]) => items.some(({ command }) => command === id))
      .map(([menu]) => (menu.startsWith('comments/') ? 'comment' : (MENUS[menu] ?? menu))),
  ];
  const rows = commands
    .toSorted((a, b) => a.title.localeCompare(b.title, 'en'))
    .map(({ command, title }) => [title, code(command), unique(placesOf(command)).join(', ') || 'its own button']);
  return table(['Command', 'Id', 'Where'], rows);
}

export async function renderReference({ contributes }) {
  const blocks = [
    '<!-- "npm run schema" writes this page from package.json. -->',
    '# Reference',
    'Every [setting](#settings), [key](#keys) and [command](#commands) of Hitch.',
    '## Settings',
    'A workspace can set only those that say so, and only if you trust it. [Profiles](profiles.md) has examples.',
    ...settings(contributes),
    '## Keys',
    'Those for hunks and files work while there is something to [review](review.md#in-the-editor). The keys inside the\n' +
      'chat are in [Prompts](prompts.md) and [Conversation](conversation.md).',
    keys(contributes),
    '## Commands',
    'In the palette each begins with **Hitch:**, and some show only while they apply. Use the id to bind a key.',
    commandTable(contributes),
  ];
  return format(blocks.join('\n\n'), { ...(await resolveConfig(REFERENCE)), filepath: REFERENCE });
}
