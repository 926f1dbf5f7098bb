name: rewardaudit diff
description: Fail a pull request that makes a reward pay a wrong answer, or refuse a right one.

inputs:
  reward:
    description: The reward as FILE.py:NAME, or a contract, an environment or a folder of tasks.
    required: true
  tasks:
    description: The file of tasks, for a reward.
    default: ""
  base:
    description: The revision to compare with. It is fetched if the checkout lacks it.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
  python:
    description: The interpreter that has the reward's own packages.
    default: python
  arguments:
    description: More flags for `rewardaudit diff`, one word a line.
    default: ""
  upload-sarif:
    description: Show each cause on its line. This needs code scanning, and `security-events` set to write.
    default: "true"

outputs:
  status:
    description: 0 for a pass, 1 if something got worse, and 2 if too little was measured.
    value: ${{ steps.diff.outputs.status }}
  reports:
    description: The folder that holds diff.json, diff.md, diff.html and diff.sarif.
    value: ${{ steps.diff.outputs.reports }}

runs:
  using: composite
  steps:
    # In an environment of its own, so that it changes none of the reward's packages.
    - name: Install rewardaudit
      shell: bash
      run: |
        python3 -m venv "$RUNNER_TEMP/rewardaudit"
        "$RUNNER_TEMP/rewardaudit/bin/pip" install --quiet "$GITHUB_ACTION_PATH"

    # Inputs arrive as variables, so that none of them is ever read as shell.
    - name: Compare the reward with its base
      id: diff
      shell: bash
      env:
        REWARD: ${{ inputs.reward }}
        TASKS: ${{ inputs.tasks }}
        BASE: ${{ inputs.base }}
        PYTHON: ${{ inputs.python }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: |
        git cat-file -e "$BASE^{commit}" 2>/dev/null || git fetch --quiet --depth 1 origin -- "$BASE"
        reports=$(mktemp -d "$RUNNER_TEMP/rewardaudit-reports.XXXXXX")
        words=("$BASE" "$REWARD" ${TASKS:+"$TASKS"} --python "$(command -v "$PYTHON")")
        while IFS= read -r word; do
          [ -z "$word" ] || words+=("$word")
        done <<<"$ARGUMENTS"
        for ending in json md html sarif; do
          words+=(--out "$reports/diff.$ending")
        done
        status=0
        "$RUNNER_TEMP/rewardaudit/bin/rewardaudit" diff "${words[@]}" || status=$?
        [ ! -f "$reports/diff.md" ] || cat "$reports/diff.md" >>"$GITHUB_STEP_SUMMARY"
        {
          echo "status=$status"
          echo "reports=$reports"
        } >>"$GITHUB_OUTPUT"

    # An inconclusive run would close alerts that it never looked at.
    - name: Show each cause on its line
      if: inputs.upload-sarif == 'true' && steps.diff.outputs.status != '2'
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.diff.outputs.reports }}/diff.sarif
        category: rewardaudit/${{ inputs.reward }}

    - name: Pass or fail
      shell: bash
      env:
        STATUS: ${{ steps.diff.outputs.status }}
      run: exit "$STATUS"
