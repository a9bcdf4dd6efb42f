// The input with which Edit or Write makes a file hold the text that the user gave.
import { isUtf8 } from 'node:buffer';
import { readFileSync, statSync } from 'node:fs';
import { plainText } from '../amend';
import { previewEdit, previewWrite } from './preview';
import type { ToolInput, ToolRequest } from './wire';

/** Changes whenever the file is written. */
export function stampOf(file: string): number | undefined {
  try {
    return statSync(file).mtimeMs;
  } catch {
    return undefined;
  }
}

/** Null if absent, and undefined if it is not to be had as UTF-8. */
function textOf(file: string): string | null | undefined {
  try {
    const bytes = readFileSync(file);
    return isUtf8(bytes) ? bytes.toString() : undefined;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ENOENT' ? null : undefined;
  }
}

/**
 * Undefined where no input gives exactly `content`: both tools keep a BOM, and Edit keeps the line endings and
 * refuses to change nothing.
 */
export function amendedInput({ tool_name, input }: ToolRequest, file: string, content: string): ToolInput | undefined {
  const text = textOf(file);
  if (text === undefined) return undefined;
  if (tool_name === 'Write') return previewWrite(text, content) === content ? { ...input, content } : undefined;
  const edit = { old_string: plainText(text ?? ''), new_string: plainText(content), replace_all: false };
  const isExact = edit.old_string !== edit.new_string && previewEdit(text, edit) === content;
  return isExact ? { ...input, ...edit } : undefined;
}
