/** A simulated writer for race: three lessons, each one idea, for the first role that it may edit. */
export default function reply({ user, idea }) {
  const [, role] = user.match(/^# Roles that you may edit\n\n## (.+)/m) ?? [];
  if (role) return JSON.stringify({ edits: [idea(), idea(), idea()].map((add) => ({ role, add })) });
}
