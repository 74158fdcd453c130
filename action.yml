name: Shakedown
description: Builds Shakedown once for each version, and puts it on the PATH
runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find Cargo.* crates agents relations testbed -type f -print0 | sort -z | xargs -0 shasum | shasum)
        echo "key=shakedown-$RUNNER_OS-$RUNNER_ARCH-${ImageOS:-}-${hash%% *}" >> "$GITHUB_OUTPUT"
        echo "$RUNNER_TEMP/shakedown/bin" >> "$GITHUB_PATH"

    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/shakedown
        key: ${{ steps.source.outputs.key }}

    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      env:
        RUSTUP_TOOLCHAIN: "1.95"
      run: |
        rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
        cargo install --locked --path "$GITHUB_ACTION_PATH/crates/shakedown" --root "$RUNNER_TEMP/shakedown"

    # Saved here, because a job that fails on findings would not save it at its end.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/shakedown
        key: ${{ steps.source.outputs.key }}
