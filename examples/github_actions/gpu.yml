# Copy to .github/workflows/ in a project whose build makes the test program build/gpu_tests.
# Set the repository variable ZESIM_REPOSITORY to the OWNER/NAME that you take zesim from.
name: GPU tests

on: [push, pull_request]

permissions:
  contents: read

jobs:
  simulated:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        machine: [single, igpu-dgpu, dual-dgpu, dual-dgpu-no-p2p, one-way-ring, aurora]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.ZESIM_REPOSITORY }}
          path: zesim
      - id: zesim
        run: echo "commit=$(git -C zesim rev-parse HEAD)" >>"$GITHUB_OUTPUT"
      - id: cache
        uses: actions/cache@v4
        with:
          path: zesim/build/packages
          key: zesim-ubuntu-24.04-${{ steps.zesim.outputs.commit }}
      - name: Build zesim, once for each of its commits
        if: steps.cache.outputs.cache-hit != 'true'
        run: zesim/dev package
      - name: Install zesim
        run: sudo apt-get update && sudo apt-get install -y libze-dev ./zesim/build/packages/zesim_*.deb
      - run: cmake -S . -B build && cmake --build build
      - run: zesim run -t ${{ matrix.machine }} --timeout 600 --junit zesim.xml --report zesim.json -- build/gpu_tests
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: zesim-${{ matrix.machine }}
          path: zesim.*

  hardware:
    # A runner of your own, with zesim and Intel's driver installed. Pull requests do not reach it.
    if: github.event_name == 'push'
    runs-on: [self-hosted, linux]
    steps:
      - run: zesim doctor
      - run: zesim smoke
