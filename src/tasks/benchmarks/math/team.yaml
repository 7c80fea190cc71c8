topologies:
  single:
    roles:
      solver: { job: &alone "Solve the problem, and check the result before you box it." }
  independent:
    max_calls: 7
    roles:
      solver: { job: *alone }
  sequential:
    max_calls: 25
    roles:
      problem_reader:
        {
          job: &read "Restate the problem, and name the quantity that it asks for. Do not solve it.",
          from_size: 8,
          tools: [],
        }
      decomposer:
        {
          job: &decompose "Break the problem into numbered steps. Do not carry them out.",
          from_size: 4,
          tools: [],
        }
      algebraist:
        {
          job: &set-up "Set the problem up in symbols: its unknowns, equations and identities.",
          from_size: 8,
        }
      unit_normalizer: { job: &units "Bring all quantities, angles too, into matching units.", from_size: 10 }
      computer: { job: "Carry out the steps and show each result. Box nothing yet." }
      arithmetic_checker:
        { job: &redo "Redo one to three of the key calculations, and report any slip.", from_size: 8 }
      checker: { job: &derive "Derive the result another way, and say whether the two agree.", from_size: 4 }
      alternative_solver:
        { job: &afresh "Solve the problem by a method that has not been tried yet.", from_size: 8 }
      simplifier: { job: &simplify "Put the result in its simplest exact form.", from_size: 10 }
      verifier: { job: "Settle any disagreement in the work so far, and box the answer." }
  centralized:
    max_calls: 15
    roles:
      manager:
        {
          job: "Plan the solution, delegate its steps, check the reports, and box the answer.",
          prompt_per_size: true,
        }
      decomposer_worker: { job: *decompose, from_size: 4 }
      computation_worker: { job: "Carry out the one step that you are given, and report its result." }
      verifier_worker: { job: *derive, from_size: 4, answers: true }
      problem_reader_worker: { job: *read, from_size: 8 }
      algebraist_worker: { job: *set-up, from_size: 8 }
      arithmetic_check_worker: { job: *redo, from_size: 8 }
      alternative_solver_worker: { job: *afresh, from_size: 8 }
      unit_normalizer_worker: { job: *units, from_size: 10 }
      simplifier_worker: { job: *simplify, from_size: 10 }
  decentralized:
    max_calls: 6
    roles:
      debater:
        {
          job: "Solve the problem and show the key steps. Change your answer only when shown an error in them.",
        }
