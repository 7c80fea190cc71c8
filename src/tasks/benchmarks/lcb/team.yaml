# The teams of lcb and apps.
reports:
  tags: [APPROACH, COMPLEXITY, EDGE_CASES, CODE_STATUS]
  fields: [approach, complexity, edge_cases, tests, code_status]

topologies:
  single:
    roles:
      solver:
        job: &solve Work out an approach that is fast enough, write the program, and try it on the samples.

  independent:
    max_calls: 10
    roles:
      coder: { job: *solve }

  sequential:
    max_calls: 25
    roles:
      requirements_parser:
        job: State the exact form of the input and the output, and every limit. Do not solve the problem.
        from_size: 8
        tools: []
      analyzer:
        job: &analyze Find the idea that solves the problem within its limits, and say why it works. Write no code.
        from_size: 4
        tools: []
      algorithm_designer:
        job: &design Lay the algorithm out as pseudocode, with its data structures.
        from_size: 8
        tools: []
      coder:
        job: &code Write the whole solution in Python, in the form that the problem asks for.
        tools: []
        answers: true
      complexity_analyzer:
        job: &cost Work out the program's time and memory on the largest input, and say whether they fit the limits.
        from_size: 10
        tools: []
      edge_case_thinker:
        job: &edges List five to ten inputs at the edges of what is allowed, each with its right output.
        from_size: 8
        tools: []
      tester:
        job: &test Run the program on three to five cases, and report what was expected and what came out. Do not change it.
        from_size: 4
      debugger:
        job: Check the latest program and mend any fault that it has. If it is right, give it unchanged.
        answers: true
      optimizer:
        job: &speed Make up to three changes that speed the program up, and run it to see that its answers are the same.
        from_size: 10
        answers: true
      code_reviewer:
        job: Read the latest program against the problem, mend what is wrong, and give the final version.
        from_size: 8
        tools: []

  centralized:
    max_calls: 15
    roles:
      manager:
        job: Decide what the problem needs, hand out that work, check what comes back, and give the final program.
        prompt_per_size: true
      analyzer_worker: { job: *analyze, from_size: 4 }
      coder_worker: { job: *code, answers: true }
      tester_worker: { job: *test, from_size: 4, answers: true }
      design_worker: { job: *design, from_size: 8 }
      edge_case_worker: { job: *edges, from_size: 8 }
      debug_worker:
        job: Trace a failing case through the program, and name the faulty line and its mend.
        from_size: 8
      review_worker:
        job: Read the program against the problem, and report each place where they disagree.
        from_size: 8
      complexity_analyzer_worker: { job: *cost, from_size: 10 }
      optimizer_worker: { job: *speed, from_size: 10 }

  decentralized:
    max_calls: 9
    roles:
      debater:
        job: Write and try a solution of your own. Take up another's only when a failing case or a sound argument shows it to be better.
