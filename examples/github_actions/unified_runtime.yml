# For a repository of Unified Runtime: every pull request meets machines that no runner has.
# Copy to .github/workflows/, and set the repository variable ZESIM_REPOSITORY to the OWNER/NAME that you take zesim from.
# Keep the faults that you know of, and have not fixed yet, in .github/zesim-waivers.yaml.
name: Multi-GPU properties

on: [push, pull_request]

permissions:
  contents: read

jobs:
  simulated:
    runs-on: ubuntu-24.04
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
        run: sudo apt-get update && sudo apt-get install -y libhwloc-dev ./zesim/build/packages/zesim_*.deb
      - name: Install a recent Level Zero loader
        run: conda create -y -p "$RUNNER_TEMP/loader" -c conda-forge --override-channels level-zero
      - name: Build the loader and both adapters
        run: |
          cmake -S . -B build -DCMAKE_BUILD_TYPE=Release -DUR_STATIC_LOADER=OFF -DUR_BUILD_TESTS=OFF \
            -DUR_BUILD_ADAPTER_L0=ON -DUR_BUILD_ADAPTER_L0_V2=ON
          cmake --build build --parallel --target ur_loader
      - name: Search v1 and v2
        run: |
          LD_LIBRARY_PATH=$RUNNER_TEMP/loader/lib zesim fuzz --runtime build --cases 5000 --seed "$GITHUB_RUN_NUMBER" \
            --waive known --waive .github/zesim-waivers.yaml --out faults --report faults/report.json --junit faults/junit.xml
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: zesim-faults
          path: faults
