# Copy to .github/workflows/ in a project whose build makes the test program build/gpu_tests.
# Set ZESIM_URL to where you keep the tarball of `./dev package --portable`.
name: GPU tests

on: [push, pull_request]

permissions:
  contents: read

env:
  ZESIM_URL: https://example.com/zesim-portable.tar.gz

jobs:
  simulated:
    runs-on: ubuntu-24.04
    permissions:
      actions: read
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
      - run: sudo apt-get update && sudo apt-get install -y libze-dev
      - run: cmake -S . -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo && cmake --build build
      - name: Run the tests, which may skip a machine with status 77
        run: |
          zesim run -t ${{ matrix.machine }} --timeout 600 --junit zesim.xml --sarif zesim.sarif -- build/gpu_tests || [ $? = 77 ]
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
    # A runner of your own, with zesim and Intel's driver installed. A pull request can edit this file, so require
    # approval for those from forks.
    if: github.event_name == 'push'
    runs-on: [self-hosted, linux]
    steps:
      - run: zesim doctor
      - run: zesim smoke
