#!/usr/bin/env bash
# Submits a count to Slurm: a job array of shards, and a job that merges them when all have ended.
# A shard saves and requeues itself ahead of its time limit. Submitting again resumes.
set -euo pipefail

usage() {
    cat >&2 <<'USAGE'
usage: slurm-submit.sh FOLDER SHARDS [SIZE...] [COUNT OPTIONS...] [-- SBATCH OPTIONS...]

    slurm-submit.sh q26 64 26 -- --time=12:00:00 --cpus-per-task=32 --mem=16G
    slurm-submit.sh row23 8 23 --by-column

FOLDER, on a shared file system, gets the ledgers, the logs and at last total.txt.
--array=%8 runs eight shards at a time, and --array=3,7 only those two.
Set NQUEENS if the command is not on the PATH. Prints the ids of the array and of the merge.
USAGE
    exit 2
}

refuse() {
    echo "error: $*" >&2
    exit 2
}

records() {
    cat -- "$@" 2>/dev/null | grep -c '^done ' || true
}

# Whether any of the arguments after the first matches that pattern.
has() {
    local pattern=$1 argument
    for argument in "${@:2}"; do
        [[ ! $argument =~ $pattern ]] || return 0
    done
    return 1
}

# One task of the array. Slurm sends it SIGUSR1 when its time is nearly up, and SIGTERM when it is
# cancelled or preempted. Once this shell has gone, Slurm kills the count, so it must wait.
run_shard() {
    local folder=$1 shards=$2 kind=$3 index=$SLURM_ARRAY_TASK_ID
    shift 3
    local place=(--ledger "$folder/shard-$index.ledger") own=shard-$index.ledger before signal='' pid='' code=0
    local cpus=${SLURM_CPUS_PER_TASK:-${SLURM_CPUS_ON_NODE:-1}}
    local mebibytes=${SLURM_MEM_PER_NODE:-$((${SLURM_MEM_PER_CPU:-0} * cpus))}
    has '^(-q?t|-q?t=?[0-9]+|--threads(=.*)?)$' "$@" || set -- "$@" --threads "$cpus"
    # Slurm need not enforce --mem through a cgroup, so the count may not see it. 0 means the whole node.
    has '^--memory(=.*)?$' "$@" || ((mebibytes == 0)) || set -- "$@" --memory "${mebibytes}M"

    if [[ $kind == family ]]; then
        place=(--ledger-dir "$folder") own="*-shard-$index-of-$shards.ledger"
        ((shards > 1)) || own='*.ledger'
    fi
    # shellcheck disable=SC2086
    before=$(records "$folder"/$own)
    trap 'signal=${signal:-USR1}; [[ -z $pid ]] || kill -USR1 "$pid" 2>/dev/null || true' USR1
    trap 'signal=TERM; [[ -z $pid ]] || kill -TERM "$pid" 2>/dev/null || true' TERM
    echo "shard $index/$shards: count $*" >&2
    "$NQUEENS" count "$@" --shard "$index/$shards" "${place[@]}" &
    pid=$!
    [[ -z $signal ]] || kill "-$signal" "$pid"
    # A trapped signal ends `wait` early, so wait until the count itself has gone.
    while kill -0 "$pid" 2>/dev/null; do wait "$pid" || true; done
    wait "$pid" || code=$?

    if [[ $code == 3 && $signal == USR1 ]]; then
        # shellcheck disable=SC2086
        if (($(records "$folder"/$own) > ${before:-0})); then
            echo "requeueing shard $index/$shards" >&2
            scontrol requeue "${SLURM_ARRAY_JOB_ID}_$index"
        else
            echo "shard $index/$shards finished no unit, so it is not requeued; raise --time" >&2
        fi
    fi
    exit "$code"
}

run_merge() {
    local folder=$1 ledgers=("$1") total
    [[ $2 == family ]] || ledgers=("$folder"/shard-*.ledger)
    shift 2
    total=$("$NQUEENS" merge "$@" --threads "${SLURM_CPUS_PER_TASK:-1}" "${ledgers[@]}")
    echo "$total" | tee "$folder/total.txt"
}

# Sorts the options for sbatch into `tasks`, `for_shards` and `for_merge`.
sort_sbatch_options() {
    local option value
    while (($# > 0)); do
        option=$1
        shift
        # A word that is no option is the value of the one before it.
        value=()
        if (($# > 0)) && [[ $1 != -* ]]; then
            value=("$1")
            shift
        fi
        case $option in
        --array | -a) tasks=${value[0]:-} && continue ;;
        --array=*) tasks=${option#*=} && continue ;;
        -a*) tasks=${option#-a} && continue ;;
        --mem | --mem=* | --mem-per-* | --mincpus* | --cpus-per-* | -c* | --exclusive* | --signal*) ;;
        *) for_merge+=("$option" ${value[@]+"${value[@]}"}) ;;
        esac
        for_shards+=("$option" ${value[@]+"${value[@]}"})
    done
}

submit() {
    [[ $# -ge 3 && $2 =~ ^[1-9][0-9]*$ ]] || usage
    local folder=$1 shards=$2 count=() unique=() tasks='' array merge
    [[ $folder == /* ]] || folder=$PWD/$folder
    # The user's options follow these, and so win. In a log's name, % is special. Without
    # --propagate=NONE, the limits of this shell, such as a login node's, would bind every job.
    local kind=single always=(--propagate=NONE --open-mode=append)
    local for_shards=(--job-name=nqueens "${always[@]}" --signal=B:USR1@120 --output="${folder//%/%%}/shard-%a.log")
    local for_merge=(--job-name=nqueens-merge "${always[@]}" --output="${folder//%/%%}/merge.log")
    shift 2
    while [[ $# -gt 0 && $1 != -- ]]; do
        [[ $1 != --unique ]] || unique=(--unique)
        count+=("$1")
        shift
    done
    shift || true
    sort_sbatch_options "$@"
    [[ -n ${tasks%%%*} ]] || tasks=0-$((shards - 1))$tasks
    [[ $tasks =~ ^[0-9][0-9,:-]*(%[0-9]+)?$ ]] || refuse "--array=$tasks is no list of shards; write --array=%8 for a throttle"
    local last
    last=$(tr -c '0-9' '\n' <<<"${tasks%%%*}" | sort -n | tail -n 1)
    ((10#$last < shards)) || refuse "--array names shard $last, but the shards run from 0 to $((shards - 1))"

    # The jobs may start in another folder, so they are given this one, and whole paths.
    NQUEENS=$(command -v "${NQUEENS:-nqueens}") || refuse "nqueens is not on the PATH; set NQUEENS"
    [[ $NQUEENS == /* ]] || NQUEENS=$PWD/$NQUEENS
    check_count_options "$folder" "$shards" "${count[@]}"

    # The jobs run this same file, which sbatch copies.
    local submit_array=(sbatch --parsable "${for_shards[@]}" --array="$tasks" --requeue
        "$0" --as-shard "$PWD" "$NQUEENS" "$folder" "$shards" "$kind" "${count[@]}")
    # A test submits nothing, so there is no job for a merge to follow.
    ! has '^--test' "$@" || exec "${submit_array[@]}"
    mkdir -p "$folder"
    array=$("${submit_array[@]}")
    array=${array%%;*}
    merge=$(env -u SBATCH_ARRAY_INX -u SBATCH_MEM_PER_NODE -u SBATCH_MEM_PER_CPU -u SBATCH_EXCLUSIVE \
        sbatch --parsable "${for_merge[@]}" \
        --dependency="afterany:$array" \
        "$0" --as-merge "$PWD" "$NQUEENS" "$folder" "$kind" ${unique[@]+"${unique[@]}"}) || {
        echo "$array"
        echo "error: the shards are queued as job $array, but their merge was refused;" \
            "run nqueens merge on $folder when they have ended, or scancel $array" >&2
        exit 1
    }
    echo "$array ${merge%%;*}"
}

# The nodes may have other CPUs and more memory than this machine, so those are left to them.
# It sets `kind` to family if the options ask for more than one ledger can hold.
check_count_options() {
    local folder=$1 shards=$2 said
    shift 2
    local dry_run=("$NQUEENS" count "$@" --shard "0/$shards" --dry-run)
    said=$("${dry_run[@]}" --ledger "$folder/shard-0.ledger" 2>&1 </dev/null) && return
    if has 'error: .*--ledger-dir FOLDER keeps' "$said"; then
        kind=family
        said=$("${dry_run[@]}" --ledger-dir "$folder" 2>&1 </dev/null) && return
    fi
    has 'error: this CPU cannot run|another process is writing' "$said" ||
        { has 'error: this needs about' "$said" && ! has '^--memory(=.*)?$' "$@"; } ||
        refuse "${said##*error: }"
}

case ${1:-} in
--as-shard | --as-merge)
    # A node need not have that folder, if no path in the options is relative.
    cd "$2" || true
    NQUEENS=$3
    "run_${1#--as-}" "${@:4}"
    ;;
*) submit "$@" ;;
esac
