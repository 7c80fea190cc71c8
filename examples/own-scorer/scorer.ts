import type { Scorer } from "teamtune";

const DAY_MS = 24 * 60 * 60 * 1000;

/** Full credit for the right day, and half for one beside it. */
const scorer: Scorer = ({ answer, gold }) => {
  if (!/^\d{4}-\d\d-\d\d$/.test(answer)) return { score: 0, feedback: "Write the date as YYYY-MM-DD." };
  if (answer === gold) return true;
  const daysOff = Math.abs(Date.parse(answer) - Date.parse(gold)) / DAY_MS;
  return { score: daysOff === 1 ? 0.5 : 0, feedback: `It said ${answer}, but the day is ${gold}.` };
};

export default scorer;
