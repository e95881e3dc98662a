name: blastradius
description: Finds the callers that a Python patch breaks, and says which tests to write.
branding:
  icon: target
  color: red

inputs:
  fail-on:
    description: "The mildest finding that fails the job: error, warning, note or never."
    default: error
  comment:
    description: "Keep one comment on the pull request up to date. Needs `pull-requests: write`."
    default: "true"
  sarif:
    description: "Upload the findings to code scanning. Needs `security-events: write` and, in a private repository, `actions: read`."
    default: "false"
  cache:
    description: Restore and save the analysis cache.
    default: "true"
  project:
    description: The project's folder in the checkout.
    default: .
  python:
    description: The project's environment or interpreter, relative to `project`. Its packages are read, never run.
    default: ""
  fetch:
    description: Download and read the wheels of packages whose pins the patch moves, as the job's pip is configured.
    default: "false"
  report:
    description: Post this saved JSON report and analyze nothing, as the second workflow for forks does.
    default: ""
  token:
    description: The token to fetch and to comment with.
    default: ${{ github.token }}
  python-version:
    description: The Python that runs blastradius, 3.11 or newer. The job's own Python stays as it is.
    default: "3.13"

outputs:
  report:
    description: The path of the JSON report. Empty if the event has no patch to analyze.
    value: ${{ steps.analyze.outputs.report }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    # -I and the empty PYTHONPATH of each step keep the checkout off the path, so that none of it is run.
    - name: Install blastradius
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        PYTHONPATH: ""
      run: |
        if [ "$RUNNER_OS" = Windows ]; then
          echo "::error::This action needs a Linux or macOS runner. Set runs-on: ubuntu-latest."
          exit 2
        fi
        folder="$RUNNER_TEMP/blastradius"
        mkdir -p "$folder"
        # That Python finds its own library only in a hosted runner's tool cache. The job's steps stay as they are.
        printf 'export LD_LIBRARY_PATH=%q"${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"\n' "${PYTHON%/bin/*}/lib" >"$folder/env"
        source "$folder/env"
        "$PYTHON" -I -m venv --without-pip "$folder/venv"
        "$PYTHON" -I -m pip --python "$folder/venv/bin/python" install --quiet --disable-pip-version-check \
          --constraint "$GITHUB_ACTION_PATH/requirements.lock" "$GITHUB_ACTION_PATH"

    - if: inputs.cache == 'true' && inputs.report == ''
      uses: actions/cache@v5
      with:
        path: ${{ runner.temp }}/blastradius/cache
        key: blastradius-${{ runner.os }}-${{ github.sha }}
        restore-keys: blastradius-${{ runner.os }}-

    - id: analyze
      name: Analyze the patch
      if: inputs.report == ''
      shell: bash
      working-directory: ${{ inputs.project }}
      env:
        BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
        HEAD: ${{ github.event.pull_request.head.sha || github.event.merge_group.head_sha }}
        TARGET: ${{ github.event.pull_request.base.ref }}
        FETCH: ${{ inputs.fetch }}
        ENVIRONMENT: ${{ inputs.python }}
        SARIF: ${{ inputs.sarif }}
        TOKEN: ${{ inputs.token }}
        BLASTRADIUS_CACHE_DIR: ${{ runner.temp }}/blastradius/cache
        PYTHONPATH: ""
      run: |
        folder="$RUNNER_TEMP/blastradius"
        source "$folder/env"

        # In a container the checkout belongs to another user, and actions/checkout trusts it only for its own step.
        if ! git rev-parse --git-dir >/dev/null 2>&1; then
          top=$(pwd -P)
          while [ -n "$top" ] && [ ! -e "$top/.git" ]; do top=${top%/*}; done
          rm -f "$folder/gitconfig"
          git config --file "$folder/gitconfig" include.path "${GIT_CONFIG_GLOBAL:-$HOME/.gitconfig}"
          git config --file "$folder/gitconfig" safe.directory "$top"
          export GIT_CONFIG_GLOBAL="$folder/gitconfig"
        fi

        # The empty value drops a header that the checkout left, since the server refuses two.
        fetch() {
          local key="http.$GITHUB_SERVER_URL/.extraheader" login
          login=$(printf 'x-access-token:%s' "$TOKEN" | base64 | tr -d '\n')
          GIT_CONFIG_COUNT=2 GIT_CONFIG_KEY_0="$key" GIT_CONFIG_VALUE_0="" \
            GIT_CONFIG_KEY_1="$key" GIT_CONFIG_VALUE_1="Authorization: Basic $login" \
            git fetch --quiet --no-tags --no-recurse-submodules origin "$@"
        }
        is_partial=$(git config remote.origin.promisor || true)
        if [ -z "$HEAD" ]; then
          echo "This event has no patch to analyze. Filling the cache for later pull requests."
          if [ "$is_partial" = true ]; then fetch --refetch --no-filter "$(git rev-parse HEAD)"; fi
          exec "$folder/venv/bin/blastradius" cache warm --rev HEAD
        fi

        if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
          fetch --unshallow "$BASE" "$HEAD"
        elif ! git merge-base "$BASE" "$HEAD" >/dev/null 2>&1; then
          fetch "$BASE" "$HEAD"
        fi
        # The event names the target as it once was. One that has merged the head would leave nothing to compare.
        base=$BASE
        if [ -n "$TARGET" ]; then
          if ! fetch "+refs/heads/$TARGET:refs/remotes/origin/$TARGET"; then
            echo "::warning::The target could not be fetched. What reached it lately is not checked."
          elif ! git merge-base --is-ancestor "$HEAD" "origin/$TARGET"; then
            base=origin/$TARGET
          fi
        fi
        if [ "$is_partial" = true ]; then fetch --refetch --no-filter "$(git rev-parse "$base")" "$HEAD"; fi

        arguments=("$base...$HEAD" --merge --trust base --fail-on never)
        if [ -n "$ENVIRONMENT" ]; then arguments+=("--python=$ENVIRONMENT"); fi
        if [ "$FETCH" = true ]; then arguments+=(--fetch); fi
        # An incomplete analysis exits 2 but leaves a report. The next step shows it, and then fails.
        analyze() {
          rm -f "$folder/report.$1"
          "$folder/venv/bin/blastradius" analyze "${arguments[@]}" --format "$1" --output "$folder/report.$1" ||
            [ -s "$folder/report.$1" ]
        }
        analyze json
        echo "report=$folder/report.json" >>"$GITHUB_OUTPUT"
        if [ "$SARIF" = true ]; then analyze sarif; fi

    - name: Report
      if: inputs.report != '' || steps.analyze.outputs.report != ''
      shell: bash
      env:
        REPORT: ${{ inputs.report || steps.analyze.outputs.report }}
        FAIL_ON: ${{ inputs.fail-on }}
        POST: ${{ inputs.comment == 'true' && github.event_name != 'merge_group' }}
        GITHUB_TOKEN: ${{ inputs.token }}
        PYTHONPATH: ""
      run: |
        source "$RUNNER_TEMP/blastradius/env"
        arguments=(--report "$REPORT" --fail-on "$FAIL_ON")
        if [ "$POST" != true ]; then arguments+=(--no-post); fi
        "$RUNNER_TEMP/blastradius/venv/bin/blastradius" comment "${arguments[@]}"

    # The lines are those of the branch, not of the trial merge that the job checked out.
    - if: ${{ !cancelled() && inputs.sarif == 'true' && steps.analyze.outputs.report != '' && github.event.pull_request }}
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ runner.temp }}/blastradius/report.sarif
        category: blastradius
        ref: refs/pull/${{ github.event.pull_request.number }}/head
        sha: ${{ github.event.pull_request.head.sha }}
        token: ${{ inputs.token }}
