# Copy to .github/workflows/ in a project whose build makes the test program build/gpu_tests.
# Set the repository variable ZESIM_URL to where you keep
# the tarball of `./dev package --portable`.
name: GPU tests

on: [push, pull_request]

permissions:
  contents: read

jobs:
  simulated:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      security-events: write
    strategy:
      fail-fast: false
      matrix:
        machine: [single, igpu-dgpu, dual-dgpu, dual-dgpu-no-p2p, one-way-ring, aurora]
    steps:
      - uses: actions/checkout@v4
      - name: Install zesim
        run: |
          mkdir "$RUNNER_TEMP/zesim"
          curl -fsSL "$ZESIM_URL" | tar -xz -C "$RUNNER_TEMP/zesim" --strip-components=1
          echo "$RUNNER_TEMP/zesim/bin" >>"$GITHUB_PATH"
        shell: bash
        env:
          ZESIM_URL: ${{ vars.ZESIM_URL }}
      - run: sudo apt-get update && sudo apt-get install -y libze-dev
      - run: cmake -S . -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo && cmake --build build
      - run: zesim run -t ${{ matrix.machine }} --timeout 600 --junit zesim.xml --sarif zesim.sarif -- build/gpu_tests
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() }}
        with:
          sarif_file: zesim.sarif
          category: zesim-${{ matrix.machine }}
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
