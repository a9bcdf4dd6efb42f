/** A tool call, as a scripted step's `tool` takes it. */
export const call = (name, input) => ({ name, input });
