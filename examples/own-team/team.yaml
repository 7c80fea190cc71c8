# A clerk looks the order up, a reviewer applies the policy, and a writer answers.
topology: sequential
tools: [./tools.ts]

roles:
  clerk:
    job: Look the order up, and report the facts that matter.
    tools: [look_up_order]
  reviewer:
    prompt_file: policy.txt
    tools: []
    frozen: true
  writer:
    job: "Give the decision: refund, replace or refuse."
    tools: []
    # model: openai:gpt-5-mini
