// Each harness's own tool calls, for the `tool` of a scripted step. Paths are absolute.
import { claudeCode } from './tools/claude-code.mjs';
import { codex } from './tools/codex.mjs';
import { gemini } from './tools/gemini.mjs';
import { grok } from './tools/grok.mjs';
import { kimi } from './tools/kimi.mjs';
import { opencode } from './tools/opencode.mjs';
import { pi } from './tools/pi.mjs';

export const tools = { 'claude-code': claudeCode, opencode, codex, kimi, grok, pi, gemini };
