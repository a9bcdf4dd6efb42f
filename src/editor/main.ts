// The bundle with all of Hitch. It also runs in environments, where there is no editor, so that half loads on demand.
export { serveFar } from '../sessions/far';

export const editorHalf = () => import('./activate');
