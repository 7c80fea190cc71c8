export const EXIT = { finished: 0, bug: 1, setup: 2, paused: 3, interrupted: 130 };
