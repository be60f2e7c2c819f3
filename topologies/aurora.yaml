# An Aurora node: six Max 1550 of two tiles each, joined by Xe Link in two planes
version: 1
devices:
  - {name: gpu, model: max-1550, count: 6}
links:
  # Latencies are estimates.
  - {between: [gpu0.0, gpu0.1], kind: mdfi, atomics: true}
  - {between: [gpu1.0, gpu1.1], kind: mdfi, atomics: true}
  - {between: [gpu2.0, gpu2.1], kind: mdfi, atomics: true}
  - {between: [gpu3.0, gpu3.1], kind: mdfi, atomics: true}
  - {between: [gpu4.0, gpu4.1], kind: mdfi, atomics: true}
  - {between: [gpu5.0, gpu5.1], kind: mdfi, atomics: true}
  # A plane holds one tile of each card. Which one is an estimate, as is one port for each pair.
  - {mesh: [gpu0.0, gpu1.1, gpu2.0, gpu3.0, gpu4.0, gpu5.1], kind: xelink, atomics: true}
  - {mesh: [gpu0.1, gpu1.0, gpu2.1, gpu3.1, gpu4.1, gpu5.0], kind: xelink, atomics: true}
