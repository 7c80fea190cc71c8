topologies:
  single:
    roles:
      solver: { job: &alone "Reason from the underlying science, test each option, and pick one." }
  independent:
    max_calls: 7
    roles:
      solver: { job: *alone }
  sequential:
    max_calls: 25
    roles:
      question_clarifier:
        { job: "Restate the question plainly and define its terms. Pick no option.", from_size: 8 }
      analyzer: { job: &analyze "Name the principles that bear on each option. Pick none.", from_size: 4 }
      domain_expert:
        { job: &background "Supply the facts, constants and laws that the question rests on.", from_size: 8 }
      evidence_gatherer: { job: &evidence "Set out what speaks for and against each option.", from_size: 10 }
      solver: { job: &solve "Work the question through, and pick one letter with your reasons." }
      alternative_explorer:
        {
          job: &explore "Weigh the three options that were not picked, then keep the pick or switch.",
          from_size: 8,
        }
      critic: { job: &attack "Attack the reasoning behind the pick. Offer no new letter.", from_size: 4 }
      consistency_checker:
        {
          job: &contradictions "Find statements in the work so far that contradict each other.",
          from_size: 8,
        }
      confidence_reporter:
        { job: &confidence "Say how sure the pick is, and what doubt remains.", from_size: 10, tools: [] }
      verifier: { job: &verify "Check the pick against the question, then confirm or overrule it." }
  centralized:
    max_calls: 15
    roles:
      manager:
        {
          job: "Plan the work, delegate it, check the reports, and pick the final letter.",
          prompt_per_size: true,
        }
      analyzer_worker: { job: *analyze, from_size: 4 }
      solver_worker: { job: *solve }
      verifier_worker: { job: *verify, from_size: 4, answers: true }
      domain_expert_worker: { job: *background, from_size: 8 }
      alternative_solver_worker: { job: *explore, from_size: 8 }
      critic_worker: { job: *attack, from_size: 8 }
      consistency_check_worker: { job: *contradictions, from_size: 8 }
      evidence_gatherer_worker: { job: *evidence, from_size: 10 }
      confidence_reporter_worker: { job: *confidence, from_size: 10, tools: [] }
  decentralized:
    max_calls: 6
    roles:
      debater:
        { job: "Pick an option and argue for it. Change it only when shown an error or better evidence." }
