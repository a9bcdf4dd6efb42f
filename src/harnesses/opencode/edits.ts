// What opencode's edit tools will make of a file. The diff in its own request has the indentation and the CRs
// stripped, so the result is worked out from the tool's input, by opencode's rules.
import path from 'node:path';
import * as z from 'zod';
import type { ProposedEdit } from '../../core/events';
import { applyHunks, parsePatch } from './patch';
import { replaceText } from './replace';
import type { ToolPart } from './wire';

const BOM = '\uFEFF';

const callSchema = z.discriminatedUnion('tool', [
  z.object({
    tool: z.literal('edit'),
    filePath: z.string(),
    oldString: z.string(),
    newString: z.string(),
    replaceAll: z.boolean().nullish(),
  }),
  z.object({ tool: z.literal('write'), filePath: z.string(), content: z.string() }),
  z.object({ tool: z.literal('apply_patch'), patchText: z.string() }),
]);

const withoutBom = (text: string) => (text.startsWith(BOM) ? text.slice(1) : text);

/** opencode changes the text without its BOM, and then puts the BOM back. */
function keepingBom(text: string, change: (body: string) => string | undefined): string | undefined {
  const changed = change(withoutBom(text));
  return changed !== undefined && text.startsWith(BOM) ? BOM + withoutBom(changed) : changed;
}

function edited(text: string | null, old: string, next: string, all: boolean): string | undefined {
  if (old === '') return text === null ? next : undefined;
  if (text === null) return undefined;
  const inFileEndings = (snippet: string) => snippet.replace(/\r?\n/g, text.includes('\r\n') ? '\r\n' : '\n');
  return keepingBom(text, (body) => replaceText(body, inFileEndings(old), inFileEndings(next), all));
}

function patchEdits(patchText: string, cwd: string): ProposedEdit[] {
  const edits = parsePatch(patchText).flatMap((section): ProposedEdit[] => {
    const file = path.resolve(cwd, section.path);
    if (section.kind === 'add') return [{ path: file, apply: () => section.text }];
    if (section.kind === 'delete') return [{ path: file, apply: () => null }];
    if (section.moveTo) {
      // The new file comes from the old one's text, which `apply` is not given.
      return [
        { path: path.resolve(cwd, section.moveTo), apply: () => undefined },
        { path: file, apply: () => null },
      ];
    }
    const apply = (text: string | null) =>
      text === null ? undefined : keepingBom(text, (body) => applyHunks(body, section.hunks));
    return [{ path: file, apply }];
  });
  // Each section starts from the file as it was before the patch, so the last one for a file wins.
  return [...new Map(edits.map((edit) => [edit.path, edit])).values()];
}

/** Empty for a call that is no edit. */
export function proposedEdits({ tool, state }: ToolPart, cwd: string): ProposedEdit[] {
  const call = callSchema.safeParse({ ...state.input, tool }).data;
  if (!call) return [];
  if (call.tool === 'apply_patch') return patchEdits(call.patchText, cwd);
  const apply = (text: string | null) =>
    call.tool === 'write'
      ? keepingBom(text ?? '', () => call.content)
      : edited(text, call.oldString, call.newString, call.replaceAll ?? false);
  return [{ path: path.resolve(cwd, call.filePath), apply }];
}
