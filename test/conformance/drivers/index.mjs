import { claudeCode } from './claude-code.mjs';
import { codex } from './codex.mjs';
import { gemini } from './gemini.mjs';
import { grok } from './grok.mjs';
import { kimi } from './kimi.mjs';
import { opencode } from './opencode.mjs';
import { pi } from './pi.mjs';

export const DRIVERS = { 'claude-code': claudeCode, opencode, codex, kimi, grok, pi, gemini };
