import { claudeCode } from './drivers/claude-code.mjs';
import { conformance } from './suite.mjs';

conformance(claudeCode);
