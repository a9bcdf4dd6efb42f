import { gemini } from './drivers/gemini.mjs';
import { conformance } from './suite.mjs';

conformance(gemini);
