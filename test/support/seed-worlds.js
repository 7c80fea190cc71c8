// Simulated scores, with no model, whose true gains are known. A row has a hardness, uniform from 0 to 1, that
// all seeds meet. The seed prompts solve the rows up to hardness 0.4, and a seed's prompts reach `gain` further.

const SEED_REACH = 0.4;
const mean = (values) => values.reduce((total, value) => total + value, 0) / values.length;
const some = (length, make) => Array.from({ length }, make);

/**
 * `gains`: a seed draws one of them; null keeps the seed prompts. `luck`: the share of scores for which a row's
 * hardness is drawn afresh. `copies`: the most rows to an input. `unscored`: the share of rows that a seed loses.
 */
export const WORLDS = {
  "No gain": { gains: [0], luck: 0.3 },
  "Seeds mend the same rows": { gains: [0.2], luck: 0.02 },
  "Seeds mend different rows": { gains: [0.1], luck: 1 },
  "Seeds differ": { gains: [-0.1, 0, 0.1, 0.2, 0.3], luck: 0.1 },
  "Half of the seeds fall back": { gains: [null, 0.3], luck: 0.1 },
  "Rare changes": { gains: [0.02], luck: 0 },
  "Partial scores": { gains: [0.05, 0.15], luck: 0.1, partial: true },
  "Up to 5 rows to an input": { gains: [0.2], luck: 0, copies: 5 },
  "A tenth of rows unscored": { gains: [0.1, 0.2], luck: 0.1, unscored: 0.1 },
};

/** The changes of some seeds on the same rows, the true gain of their prompts, and that of the method. */
export function study({ gains, luck, partial, copies = 1, unscored = 0 }, seedCount, rowCount, random) {
  const rows = some(rowCount, (_, group) => {
    const row = { group, hardness: random.float() };
    return some(random.int(1, copies), () => row);
  })
    .flat()
    .slice(0, rowCount);
  function score({ hardness }, reach) {
    const ahead = reach - (random.float() < luck ? random.float() : hardness);
    // The ramp is even about 0 and ends within the range of hardness, so the mean score is still the reach.
    return partial ? Math.min(1, Math.max(0, 0.5 + 2 * ahead)) : Number(ahead > 0);
  }
  const drawn = some(seedCount, () => random.pick(gains));
  const change = (row, gain) => (gain === null ? 0 : score(row, SEED_REACH + gain) - score(row, SEED_REACH));
  return {
    seeds: drawn.map((gain) => rows.map((row) => (random.float() < unscored ? null : change(row, gain)))),
    groups: rows.map(({ group }) => group),
    allFellBack: drawn.every((gain) => gain === null),
    ofPrompts: mean(drawn.map(Number)),
    ofMethod: mean(gains.map(Number)),
  };
}

/** The share of `trials` studies in which each interval held its true gain. `stats` holds the functions under test. */
export function coverage(stats, world, { seeds: seedCount, rows, trials, replicates }, random) {
  const held = { prompts: [], method: [], bootstrapOfPrompts: [], bootstrapOfMethod: [] };
  const note = (name, [low, high], truth) =>
    held[name].push(Number(low <= truth + 1e-9 && truth - 1e-9 <= high));
  while (held.prompts.length < trials) {
    const { seeds, groups, allFellBack, ofPrompts, ofMethod } = study(world, seedCount, rows, random);
    // Such a group has a gain of exactly 0, and is given no interval for the method.
    if (allFellBack) continue;
    const scored = seeds.map(stats.scoredOf);
    const comparison = stats.compareAcrossSeeds(seeds, groups);
    note("prompts", comparison.interval, ofPrompts);
    if (seedCount > 1) note("method", stats.methodInterval(comparison, scored.map(mean)), ofMethod);
    if (!replicates) continue;
    const bootstrap = stats.bootstrapInterval(scored, replicates);
    note("bootstrapOfPrompts", bootstrap, ofPrompts);
    if (seedCount > 1) note("bootstrapOfMethod", bootstrap, ofMethod);
  }
  return Object.fromEntries(
    Object.entries(held).flatMap(([name, hits]) => (hits.length ? [[name, mean(hits)]] : [])),
  );
}
