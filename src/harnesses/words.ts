// What several adapters say, in the same words.

// To the model.
export const STOPPED = 'The turn was stopped.';
export const SKIPPED = 'The user skipped the question.';
export const UNANSWERED = 'The user has not answered. End your turn, and say what you are waiting to do.';

// To the user.
export const CUT_OFF = "The answer was cut off at the model's output limit.";
