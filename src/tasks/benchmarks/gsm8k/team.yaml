# Topologies that are not listed here get generic roles.
topologies:
  independent:
    roles:
      solver: { job: "List what is given and what is asked for, then work it out, one sum to a line." }
  decentralized:
    roles:
      debater: { job: "Show each sum. Change your number only when shown a slip or a misread quantity." }
