// What the user asks of an agent from the editor, the Explorer and Source Control.
import { addFile, addSelection, editSelection, explain, fix } from './code';
import { commitMessage, reviewChanges } from './source-control';

export const actions = { addSelection, addFile, explain, editSelection, fix, reviewChanges, commitMessage };
