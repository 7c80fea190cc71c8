# Topologies that are not listed here get generic roles.
topologies:
  sequential:
    roles:
      reader:
        { job: "List the quantities that are given, and say what is asked for. Do no sums.", from_size: 4 }
      solver: { job: "Work the problem out, one sum to a line." }
      checker: { job: "Redo each sum, and look for a quantity that was misread or left out.", from_size: 4 }
      verifier: { job: "Settle any doubt in the work so far, and give the number." }
