# Peer queries answer exactly 0 or 1, although the driver's flag for atomics is 2.
# Every query step also checks that the answer has the size of an int, and that a shorter buffer is refused.
version: 1
devices:
  - {name: gpu, model: max-1100, count: 3}
  - {name: card, model: max-1550}
links:
  - {between: [gpu0, gpu1], kind: xelink, atomics: true}
  - {between: [gpu0, gpu2]}
steps:
  - {do: query, accessor: gpu0, owner: gpu1, expect: {access: 1, atomics: 1}}
  - {do: query, accessor: gpu0, owner: gpu2, expect: {access: 1, atomics: 0}}
  - {do: query, accessor: gpu1, owner: gpu2, expect: {access: 0, atomics: 0}}
  - {do: query, accessor: gpu1, owner: gpu1, expect: {access: 1, atomics: 1}}
  - {do: query, accessor: card.0, owner: card.1, expect: {access: 1, atomics: 1}}

  # A query tells what is possible, not what is enabled.
  - {do: start, mode: restricted}
  - {do: query, accessor: gpu0, owner: gpu1, expect: {access: 1, atomics: 1}}
