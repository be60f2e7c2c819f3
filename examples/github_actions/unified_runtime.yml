# For a repository of Unified Runtime: every pull request meets machines that no runner has.
# Copy to .github/workflows/, and set ZESIM_URL to where you keep the tarball of `./dev package --portable`.
# Keep the faults that you know of, and have not fixed yet, in .github/zesim-waivers.yaml.
name: Multi-GPU properties

on: [push, pull_request]

permissions:
  contents: read

env:
  ZESIM_URL: https://example.com/zesim-portable.tar.gz

jobs:
  simulated:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - name: Install zesim
        run: |
          mkdir "$RUNNER_TEMP/zesim"
          curl -fsSL "$ZESIM_URL" | tar -xz -C "$RUNNER_TEMP/zesim" --strip-components=1
          echo "$RUNNER_TEMP/zesim/bin" >>"$GITHUB_PATH"
        shell: bash
      - run: sudo apt-get update && sudo apt-get install -y libhwloc-dev
      - name: Install a recent Level Zero loader
        run: conda create -y -p "$RUNNER_TEMP/loader" -c conda-forge --override-channels level-zero
      - name: Build the loader and both adapters
        run: |
          cmake -S . -B build -DCMAKE_BUILD_TYPE=Release -DUR_STATIC_LOADER=OFF -DUR_BUILD_TESTS=OFF \
            -DUR_BUILD_ADAPTER_L0=ON -DUR_BUILD_ADAPTER_L0_V2=ON
          cmake --build build --parallel "$(nproc)" --target ur_loader
      - name: Search v1 and v2
        run: |
          LD_LIBRARY_PATH=$RUNNER_TEMP/loader/lib zesim fuzz --runtime build --cases 5000 --seed "$GITHUB_RUN_NUMBER" \
            --waive known --waive .github/zesim-waivers.yaml --out faults --report faults/report.json --junit faults/junit.xml
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: zesim-faults
          path: faults
