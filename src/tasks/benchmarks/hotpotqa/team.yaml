reports:
  tags: [ENTITIES, HOPS, ANSWER_CANDIDATE]
  fields: [entities, hops, evidence, answer_candidate]
topologies:
  single:
    roles:
      solver:
        { job: &alone "Look up each fact that the question needs, link them, and give the short answer." }
  independent:
    max_calls: 10
    roles:
      solver: { job: *alone }
  sequential:
    max_calls: 25
    roles:
      query_decomposer:
        {
          job: &decompose "Split the question into one to three simpler ones. Answer none.",
          from_size: 8,
          tools: [],
        }
      planner:
        {
          job: "Name the entities involved, and the order in which to read their articles.",
          from_size: 4,
          tools: [],
        }
      searcher:
        { job: &search "Search for articles that may hold the facts, and list their titles.", from_size: 8 }
      entity_disambiguator:
        { job: &disambiguate "Find the one right article title for each entity.", from_size: 10 }
      retriever: { job: "Read the articles, and quote each fact that is needed with its title." }
      evidence_filter:
        {
          job: &filter "Keep the facts that bear on the question, and drop the rest.",
          from_size: 8,
          tools: [],
        }
      reasoner:
        { job: &reason "Chain the facts, one hop at a time, to a conclusion.", from_size: 4, tools: [] }
      citation_compiler:
        {
          job: &cite "Tie each claim to the quotation behind it, and flag those that have none.",
          from_size: 8,
          tools: [],
        }
      writer: { job: &write "Give the short answer that the evidence supports.", tools: [], answers: true }
      answer_simplifier:
        {
          job: &shorten "Cut the answer to its shortest form that is still complete.",
          from_size: 10,
          tools: [],
        }
  centralized:
    max_calls: 15
    roles:
      manager:
        {
          job: "Plan the look-ups, delegate them, check the reports, and give the short answer.",
          prompt_per_size: true,
        }
      retriever_worker:
        { job: "Make the one look-up that you are given, and quote what you find with its title." }
      reasoner_worker: { job: *reason, from_size: 4 }
      writer_worker: { job: *write, from_size: 4, answers: true }
      query_decomposer_worker: { job: *decompose, from_size: 8, tools: [] }
      searcher_worker: { job: *search, from_size: 8 }
      evidence_filter_worker: { job: *filter, from_size: 8, tools: [] }
      citation_worker: { job: *cite, from_size: 8, tools: [] }
      entity_disambiguator_worker: { job: *disambiguate, from_size: 10 }
      answer_simplifier_worker: { job: *shorten, from_size: 10, tools: [] }
  decentralized:
    max_calls: 6
    roles:
      debater: { job: "Look up the facts and argue for a short answer. Change it only for better evidence." }
