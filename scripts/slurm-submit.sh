#!/usr/bin/env bash
# Submits a count to Slurm: a job array of shards, and a job that merges them when all have ended.
# A shard saves and requeues itself ahead of its time limit. Submitting again resumes.
set -euo pipefail

usage() {
    cat >&2 <<'USAGE'
usage: slurm-submit.sh FOLDER SHARDS SIZE [COUNT OPTIONS...] [-- SBATCH OPTIONS...]

    slurm-submit.sh q26 64 26 -- --time=12:00:00 --cpus-per-task=32 --mem=16G

FOLDER, on a shared file system, gets the ledgers, the logs and at last total.txt.
Set NQUEENS if the command is not on the PATH. Prints the ids of the array and of the merge.
USAGE
    exit 2
}

records() {
    grep -c '^done ' "$1" 2>/dev/null || true
}

# One task of the array. Slurm sends it SIGUSR1 when its time is nearly up.
run_shard() {
    local folder=$1 shards=$2 index=$SLURM_ARRAY_TASK_ID
    shift 2
    local ledger=$folder/shard-$index.ledger before warned='' pid='' code=0
    before=$(records "$ledger")
    trap 'warned=yes; [[ -z $pid ]] || kill -USR1 "$pid" 2>/dev/null || true' USR1
    "$NQUEENS" count "$@" ${SLURM_CPUS_PER_TASK:+--threads "$SLURM_CPUS_PER_TASK"} \
        --shard "$index/$shards" --ledger "$ledger" &
    pid=$!
    # A trapped signal ends `wait` early, so wait until the count itself has gone.
    while kill -0 "$pid" 2>/dev/null; do wait "$pid" || true; done
    wait "$pid" || code=$?

    if [[ $code == 3 && -n $warned ]]; then
        if (($(records "$ledger") > ${before:-0})); then
            echo "requeueing shard $index/$shards" >&2
            scontrol requeue "${SLURM_ARRAY_JOB_ID}_$index"
        else
            echo "shard $index/$shards finished no unit, so it is not requeued; raise --time" >&2
        fi
    fi
    exit "$code"
}

run_merge() {
    local folder=$1 total
    shift
    total=$("$NQUEENS" merge "$@" "$folder"/shard-*.ledger)
    echo "$total" | tee "$folder/total.txt"
}

submit() {
    [[ $# -ge 3 && $2 =~ ^[1-9][0-9]*$ ]] || usage
    local folder=$1 shards=$2 count=() unique=() array merge
    shift 2
    while [[ $# -gt 0 && $1 != -- ]]; do
        [[ $1 != --unique ]] || unique=(--unique)
        count+=("$1")
        shift
    done
    shift || true
    NQUEENS=$(command -v "${NQUEENS:-nqueens}") || {
        echo "error: nqueens is not on the PATH; set NQUEENS" >&2
        exit 2
    }
    mkdir -p "$folder"

    # The jobs run this same file, which sbatch copies.
    array=$(sbatch --parsable --job-name=nqueens --signal=B:USR1@120 "$@" \
        --array="0-$((shards - 1))" --requeue --open-mode=append --output="$folder/shard-%a.log" \
        "$0" --as-shard "$NQUEENS" "$folder" "$shards" "${count[@]}")
    merge=$(sbatch --parsable --job-name=nqueens-merge "$@" \
        --dependency="afterany:${array%%;*}" --output="$folder/merge.log" \
        "$0" --as-merge "$NQUEENS" "$folder" ${unique[@]+"${unique[@]}"})
    echo "${array%%;*} ${merge%%;*}"
}

case ${1:-} in
--as-shard) NQUEENS=$2 && run_shard "${@:3}" ;;
--as-merge) NQUEENS=$2 && run_merge "${@:3}" ;;
*) submit "$@" ;;
esac
