name: Validate Seven Up bots
description: Builds, checks and compares bots in the sandbox, with an annotation for each failure and a job summary.

inputs:
  bots:
    description: The bots to check, as paths or patterns, one on each line. Each must match a bot.
    default: submissions/*
  config:
    description: A tournament file whose rules and limits the bots must meet.
    default: ""
  changed-since:
    description: Check only the bots that differ from this commit. Check out with `fetch-depth` set to 0.
    default: ""
  not-worse:
    description: >-
      Fail a changed bot unless it is clearly not this many Elo weaker than before, in each variant that it plays.
      The default of `changed-since` is then the pull request's base branch.
    default: ""
  args:
    description: More flags for `sevenup validate`, such as `--min-score 0.45 --junit report.xml`.
    default: ""

runs:
  using: composite
  steps:
    - name: Install sevenup from this action's own checkout
      shell: bash
      # With -I, Python imports nothing from the current folder, which holds the pull request's files.
      run: |
        python3 -I -m venv "$RUNNER_TEMP/sevenup"
        "$RUNNER_TEMP/sevenup/bin/pip" install --quiet "$GITHUB_ACTION_PATH/../../.."

    - name: Validate
      shell: bash
      # Inputs go through the environment, so that the shell never takes their text for commands.
      env:
        BOTS: ${{ inputs.bots }}
        CONFIG: ${{ inputs.config }}
        SINCE: ${{ inputs.changed-since }}
        NOT_WORSE: ${{ inputs.not-worse }}
        ARGS: ${{ inputs.args }}
      run: |
        read -r -d '' -a flags <<<"$ARGS" || true
        IFS=$'\n' read -r -d '' -a bots <<<"$BOTS" || true
        "$RUNNER_TEMP/sevenup/bin/sevenup" validate --sandbox required --format github \
          ${CONFIG:+--config "$CONFIG"} ${SINCE:+--changed-since "$SINCE"} ${NOT_WORSE:+--not-worse "$NOT_WORSE"} \
          "${flags[@]}" -- "${bots[@]}"
