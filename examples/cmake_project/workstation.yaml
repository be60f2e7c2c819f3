# Two B580 that reach each other, beside an integrated GPU that reaches neither
version: 1
devices:
  - {name: igpu, model: uhd-770}
  - {name: card, model: arc-b580, count: 2}
links:
  - {mesh: card, bandwidth: 13 GB/s}
