name: Validate Seven Up bots
description: Builds, checks and compares bots in the sandbox, with an annotation for each failure and a job summary.

inputs:
  bots:
    description: The bots to check, as paths or patterns, one on each line.
    default: |
      submissions/*/
      submissions/*.zip
      submissions/*.tar*
      submissions/*.tgz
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

    - name: Set up the sandbox
      shell: bash
      run: |
        if ! command -v bwrap >/dev/null; then
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap
        fi
        # Ubuntu 24.04 has AppArmor forbid the namespaces that bubblewrap needs.
        if [ "$(sysctl -n kernel.apparmor_restrict_unprivileged_userns 2>/dev/null)" = 1 ]; then
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
        fi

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
        terms=(--sandbox required)
        if [ -n "$CONFIG" ]; then
          terms+=(--config "$CONFIG")
        fi
        if [ -n "$NOT_WORSE" ]; then
          SINCE=${SINCE:-origin/$GITHUB_BASE_REF}
        fi
        if [ -n "$SINCE" ]; then
          flags+=(--changed-since "$SINCE")
        fi
        shopt -s nullglob
        IFS=$'\n'
        # shellcheck disable=SC2206  # Each line is a pattern, and is meant to be expanded.
        bots=($BOTS)
        if [ "${#bots[@]}" = 0 ] && [ -n "$SINCE" ]; then
          echo "No bot matches the input 'bots', so there is nothing to check."
          git rev-parse --git-dir >/dev/null
          exit 0
        elif [ "${#bots[@]}" = 0 ]; then
          echo "::error::No bot matches the input 'bots'. Is the repository checked out?"
          exit 2
        fi
        bin=$RUNNER_TEMP/sevenup/bin
        "$bin/sevenup" validate "${terms[@]}" --format github "${flags[@]}" -- "${bots[@]}"

        [ -n "$NOT_WORSE" ] || exit 0
        if [[ $ARGS == *--fetch* ]]; then
          terms+=(--fetch)
        fi
        base=$(git merge-base "$SINCE" HEAD)
        played='import json, sys
        for bot in json.load(sys.stdin)["bots"]:
            for check in bot["checks"]:
                if check["name"].startswith("games-") and check["status"] == "pass":
                    print(check["name"].removeprefix("games-"))'
        status=0
        for bot in "${bots[@]}"; do
          # A new bot has no earlier self, and one that has not changed plays no variant here.
          [ "$(git cat-file -t "$base:./$bot" 2>/dev/null)" = tree ] || continue
          variants=$("$bin/sevenup" validate "${terms[@]}" --changed-since "$SINCE" --format json -- "./$bot" 2>/dev/null |
            "$bin/python" -I -c "$played")
          for variant in $variants; do
            "$bin/sevenup" compare "${terms[@]}" --not-worse "$NOT_WORSE" --variant "$variant" \
              -- "./$bot" "git:$base:./$bot" || status=1
          done
        done
        exit "$status"
