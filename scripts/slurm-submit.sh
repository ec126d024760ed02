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
Set NQUEENS if the command is not on the PATH; each node puts its own `uname -m` for {arch} in it.
Prints the ids of the array and of the merge.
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

# Adds to `count` the CPUs and the mebibytes that a job is given, unless the user has chosen others.
# Slurm need not enforce --mem through a cgroup, so the count may not see it. 0 leaves either to the
# count, which then takes the CPUs that Slurm grants, as far as its memory allows.
give() {
    has '^(-q?t|-q?t=?[0-9]+|--threads(=.*)?)$' "${count[@]}" || (($1 == 0)) || count+=(--threads "$1")
    has '^--memory(=.*)?$' "${count[@]}" || (($2 == 0)) || count+=(--memory "$2M")
}

# One task of the array. Slurm sends it SIGUSR1 when its time is nearly up, and SIGTERM when it is
# cancelled or preempted. Once this shell has gone, Slurm kills the count, so it must wait.
run_shard() {
    local folder=$1 shards=$2 kind=$3 index=$SLURM_ARRAY_TASK_ID
    shift 3
    local place=(--ledger "$folder/shard-$index.ledger") own=shard-$index.ledger before signal='' pid='' code=0
    local cpus=${SLURM_CPUS_PER_TASK:-${SLURM_CPUS_ON_NODE:-1}}
    local count=("$@")
    give "${SLURM_CPUS_PER_TASK:-0}" "${SLURM_MEM_PER_NODE:-$((${SLURM_MEM_PER_CPU:-0} * cpus))}"

    if [[ $kind == family ]]; then
        place=(--ledger-dir "$folder") own="*-shard-$index-of-$shards.ledger"
        ((shards > 1)) || own='*.ledger'
    fi
    # shellcheck disable=SC2086
    before=$(records "$folder"/$own)
    trap 'signal=${signal:-USR1}; [[ -z $pid ]] || kill -USR1 "$pid" 2>/dev/null || true' USR1
    trap 'signal=TERM; [[ -z $pid ]] || kill -TERM "$pid" 2>/dev/null || true' TERM
    echo "shard $index/$shards on $(uname -n), with ${place[*]}: count ${count[*]}" >&2
    "$NQUEENS" count "${count[@]}" --shard "$index/$shards" "${place[@]}" &
    pid=$!
    [[ -z $signal ]] || kill "-$signal" "$pid"
    # A trapped signal ends `wait` early, so wait until the count itself has gone.
    while kill -0 "$pid" 2>/dev/null; do wait "$pid" || true; done
    wait "$pid" || code=$?

    if [[ $code == 3 && $signal == USR1 ]]; then
        # shellcheck disable=SC2086
        if [[ $(scontrol show job "${SLURM_ARRAY_JOB_ID}_$index") == *' Requeue=0 '* ]]; then
            echo "shard $index/$shards may not be requeued; submit the same line again to resume it" >&2
        elif (($(records "$folder"/$own) > ${before:-0})); then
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

# A size as sbatch reads it. One that it would refuse is left for it to refuse.
mebibytes() {
    [[ $1 =~ ^([0-9]+)([KkMmGgTt]?)[Bb]?$ ]] || { echo 0 && return; }
    local number=$((10#${BASH_REMATCH[1]}))
    case ${BASH_REMATCH[2]} in
    [Kk]) echo $(((number + 1023) / 1024)) ;;
    [Gg]) echo $((number << 10)) ;;
    [Tt]) echo $((number << 20)) ;;
    *) echo "$number" ;;
    esac
}

# The highest index in a list such as 3,8-20:4, where the step keeps a range short of its end.
last_task() {
    local range first end step last=0
    for range in ${1//,/ }; do
        IFS=-: read -r first end step <<<"$range"
        first=$((10#${first:-0})) step=$((10#${step:-1}))
        end=$((10#${end:-$first}))
        ((step == 0)) || end=$((end - (end - first) % step))
        ((end <= last)) || last=$end
    done
    echo "$last"
}

# What reaches the merge: who pays for it, where and how long it may run, and where its words go.
# Each long option comes with its letter and its environment variable, if it has them.
merge_options=(account:A:ACCOUNT partition:p:PARTITION qos:q:QOS reservation::RESERVATION clusters:M:CLUSTERS
    wckey::WCKEY constraint:C:CONSTRAINT exclude:x: time:t:TIMELIMIT hold:H: chdir:D: export::EXPORT propagate::
    container::CONTAINER job-name:J:JOB_NAME comment:: output:o:OUTPUT error:e:ERROR open-mode::OPEN_MODE mail-type:: mail-user::)

# Whether an option, in any spelling that sbatch takes, or a variable is one of those.
is_for_merge() {
    local entry long letter variable name=${1%%=*}
    for entry in "${merge_options[@]}"; do
        IFS=: read -r long letter variable <<<"$entry"
        case $1 in
        --*) [[ --$long != "$name"* ]] || return 0 ;;
        -*) [[ -z $letter || $1 != -$letter* ]] || return 0 ;;
        *) [[ $1 != "SBATCH_$variable" ]] || return 0 ;;
        esac
    done
    return 1
}

# Sorts the options for sbatch into `tasks`, `for_shards` and `for_merge`, and notes what a shard gets.
sort_sbatch_options() {
    local option value given
    while (($# > 0)); do
        option=$1
        shift
        # Letters that take no value may share a dash with what follows them, as in -HQ.
        if [[ $option == -[HOQsvW]?* ]]; then
            set -- "-${option:2}" "$@"
            option=${option:0:2}
        fi
        # A word that is no option is the value of the one before it.
        value=()
        if (($# > 0)) && [[ $1 != -* ]]; then
            value=("$1")
            shift
        fi
        case $option in
        --*=*) given=${option#*=} ;;
        -[acnN]?*) given=${option:2} ;;
        *) given=${value[0]:-} ;;
        esac
        case $option in
        --array | --array=* | -a*) tasks=$given && continue ;;
        --cpus-per-task* | -c*) cpus=$given ;;
        --mem | --mem=*) per_node=$given per_cpu='' ;;
        --mem-per-cpu*) per_cpu=$given per_node='' ;;
        # It would keep sbatch from printing the id that the merge waits for.
        --qu | --qui* | -Q) continue ;;
        esac
        ! is_for_merge "$option" || for_merge+=("$option" ${value[@]+"${value[@]}"})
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
    [[ -n ${SBATCH_NO_REQUEUE+set} ]] || for_shards+=(--requeue)
    shift 2
    while [[ $# -gt 0 && $1 != -- ]]; do
        [[ $1 != --unique ]] || unique=(--unique)
        count+=("$1")
        shift
    done
    shift || true
    local cpus='' per_node=${SBATCH_MEM_PER_NODE:-} per_cpu=${SBATCH_MEM_PER_CPU:-}
    sort_sbatch_options "$@"
    [[ $cpus =~ ^([1-9][0-9]*)?$ ]] || refuse "--cpus-per-task=$cpus is no number of CPUs"
    # Inside a job, these would reach the new ones, and win over their options.
    unset SLURM_MEM_PER_NODE SLURM_MEM_PER_CPU SLURM_CPUS_PER_TASK SLURM_TRES_PER_TASK SLURM_CPUS_ON_NODE
    [[ -n ${tasks%%%*} ]] || tasks=0-$((shards - 1))$tasks
    [[ $tasks =~ ^[0-9][0-9,:-]*(%[0-9]+)?$ ]] || refuse "--array=$tasks is no list of shards; write --array=%8 for a throttle"
    local last
    last=$(last_task "${tasks%%%*}")
    ((last < shards)) || refuse "--array names shard $last, but the shards run from 0 to $((shards - 1))"

    # The jobs may start in another folder, so they are given this one, and whole paths.
    local command=${NQUEENS:-nqueens} here
    [[ $command == /* || $command != */* ]] || command=$PWD/$command
    here=$(command -v "${command//\{arch\}/$(uname -m)}") || refuse "cannot find $command; set NQUEENS"
    [[ $here == /* ]] || here=$PWD/$here
    # Without --cpus-per-task, a shard runs if one thread fits.
    dry_run "${cpus:-1}" $(($(mebibytes "$per_node") + ${cpus:-1} * $(mebibytes "$per_cpu"))) "${count[@]}"

    # The jobs run this same file, which sbatch copies.
    local submit_array=(sbatch --parsable "${for_shards[@]}" --array="$tasks"
        "$0" --as-shard "$PWD" "$command" "$here" "$folder" "$shards" "$kind" "${count[@]}")
    # A test submits nothing, so there is no job for a merge to follow.
    ! has '^--test' "$@" || exec "${submit_array[@]}"
    mkdir -p "$folder"
    array=$("${submit_array[@]}")
    array=${array%%;*}
    local variable
    for variable in "${!SBATCH_@}"; do
        is_for_merge "$variable" || unset "$variable"
    done
    merge=$([[ -n $array ]] && sbatch --parsable "${for_merge[@]}" --dependency="afterany:$array" \
        "$0" --as-merge "$PWD" "$command" "$here" "$folder" "$kind" ${unique[@]+"${unique[@]}"}) || {
        echo "$array"
        echo "error: the shards are queued as job $array, but their merge was refused;" \
            "run nqueens merge on $folder when they have ended, or scancel $array" >&2
        exit 1
    }
    echo "$array ${merge%%;*}"
}

# Refuses what would fail on the nodes, and passes on any warnings. It sets `kind` to family if the
# options ask for more than one ledger can hold.
dry_run() {
    local count=("${@:3}") said other other_code=0
    give "$1" "$2"
    has '^--json$' "${count[@]}" || count+=(--json)
    local try=("$here" count "${count[@]}" --shard "0/$shards" --dry-run) code=0
    said=$("${try[@]}" --ledger "$folder/shard-0.ledger" 2>&1 </dev/null) || code=$?
    if [[ $said != *'"family":'* ]]; then
        other=$("${try[@]}" --ledger-dir "$folder" 2>&1 </dev/null) || other_code=$?
        [[ $other != *'"family":true'* && -e $folder/shard-0.ledger ]] || said=$other code=$other_code
        [[ $other != *'"family":true'* ]] || kind=family
    fi
    # The nodes may have another CPU, and more memory than this machine lets a process have.
    if ! has '^--memory(=.*)?$' "${@:3}" && [[ $said =~ \"error\":\"memory\".*\"memory_bytes\":([0-9]+) ]]; then
        local needed=$(((BASH_REMATCH[1] >> 20) + 1))
        (($2 == 0 || $2 >= needed)) || refuse "on $1 of its CPUs a shard needs ${needed}M, but gets $2M; raise --mem"
        return
    fi
    [[ $said != *'"error":"unsupported-kernel"'* && $said != *'"error":"ledger-locked"'* ]] || return 0
    # They may have a GPU, too. Whether this build can use one is known here.
    [[ $said != *'"error":"no-gpu"'* || $said == *'--features gpu'* ]] || return 0
    grep -v '^{' <<<"$said" | awk 'NF && !seen[$0]++' >&2 || true
    ((code == 0)) || exit 2
}

case ${1:-} in
--as-shard | --as-merge)
    # A node need not have that folder, if no path in the options is relative.
    cd "$2" || true
    # Each node finds its own command. Failing that, it takes the one that the submission found.
    NQUEENS=$(command -v "${3//\{arch\}/$(uname -m)}") || NQUEENS=$4
    "run_${1#--as-}" "${@:5}"
    ;;
*) submit "$@" ;;
esac
