/** External tasks and Node itself have codes of their own below 20. */
export const EXIT = { finished: 0, bug: 1, setup: 2, paused: 3, worse: 20, interrupted: 130 };
