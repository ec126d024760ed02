// One submission: a batch of stems, and a part of the outer placements.
//
//     for each level but the last:  `grow`    a workgroup sifts one list's parents, and writes the list
//     for the last level:           `count`   a workgroup sifts one list, transposes it in its own
//                                             memory, and counts its tiles for each table
//     at the end:                   `pack`    adds the 32-bit totals to the batch's 16-bit ones
//
// It runs without checks on its indices, which would make it five times slower. `card/mod.rs` says why
// they stay in range. It waits on latency, so whatever lets more workgroups run at once has paid.

const THREADS = 64u;
// A thread sifts this many pairs of placements in a step, and eight threads share a chunk.
const LOADS = 4u;
const CHUNK = 16u * LOADS;
const STEP = 2u * LOADS * THREADS;
// The pile is emptied once it holds more than this, so that the next step always fits.
const ENOUGH = 512u;
const PILE = ENOUGH + STEP + 64u;
// A tile is A free columns against B others.
const A = 3u;
const B = 4u;
const TILE_WORDS = 2u + (A * B + 1u) / 2u;
const NO_CELL = 0xffffu;

// `card/mod.rs` has both of these too, and explains their fields.
struct Job {
    size: u32,
    parents: u32,
    parent_sets: u32,
    nodes: u32,
    parity: u32,
    tiles: u32,
    len: u32,
    is_first: u32,
    most_steps: u32,
    token: u32,
}
struct Proof {
    is_cramped: atomic<u32>,
    checksum: atomic<u32>,
    steps: atomic<u32>,
    used: array<atomic<u32>, 13>,
    tallies: array<atomic<u32>, 256>,
}

var<immediate> job: Job;

@group(0) @binding(0) var<storage> window: array<u32>;
// A node is (parent, row, first table, tables). A table is (row, row, place, 0).
@group(0) @binding(1) var<storage> tree: array<vec4u>;
// The level before, as pairs of placements, and each list's start and length in those.
@group(0) @binding(2) var<storage> lists: array<vec4u>;
@group(0) @binding(3) var<storage> bounds: array<vec2u>;
@group(0) @binding(4) var<storage, read_write> new_lists: array<vec2u>;
@group(0) @binding(5) var<storage, read_write> new_bounds: array<vec2u>;
// A placement of an arena adds to a cell at most six times, and an arena holds at most 2^27.
@group(0) @binding(6) var<storage, read_write> totals: array<atomic<u32>>;
@group(0) @binding(7) var<storage, read_write> proof: Proof;
@group(0) @binding(8) var<storage, read_write> result: array<u32>;

// The rising diagonals of the sifted placements, and then the falling ones.
var<workgroup> pile: array<u32, 2u * PILE>;
var<workgroup> piled: atomic<u32>;
// By parent: its start and length in pairs, and the diagonals of its new queen.
var<workgroup> sources: array<vec4u, 16>;
var<workgroup> room: u32;
var<workgroup> checksum: atomic<u32>;

// Each workgroup that has done all its work adds the token. Several tallies keep them apart.
fn report(thread: u32, workgroup: u32) {
    if thread == 0u { atomicAdd(&proof.tallies[workgroup % 32u * 8u], job.token); }
}

// Whether a list is short enough for one workgroup, which takes so many turns to count a pile.
fn is_short(thread: u32, chunks: u32, turns: u32) -> bool {
    let steps = min((chunks + THREADS / 8u - 1u) / (THREADS / 8u), 1u << 22u) * turns;
    if thread == 0u && steps > job.most_steps / 8u {
        atomicMax(&proof.steps, steps);
        if steps > job.most_steps { atomicStore(&proof.is_cramped, 1u); }
    }
    return steps <= job.most_steps;
}

// As `diagonals` in `form.rs`, for a column of the window.
fn diagonals(row: u32, column: u32) -> vec2u {
    let on_board = 2u * column + job.parity;
    return vec2u(row + on_board, row + 64u - on_board) / 2u % 32u;
}

fn chunks_of(pairs: u32) -> u32 {
    return (pairs + CHUNK / 2u - 1u) / (CHUNK / 2u);
}

// Returns how many chunks the parents have.
fn find_sources(thread: u32, list: u32, node: vec4u) -> u32 {
    if thread < job.size {
        let parent = window[job.parents + list * job.size + thread];
        let bound = bounds[node.x * job.parent_sets + (parent >> 8u)];
        sources[thread] = vec4u(bound, vec2u(1u) << diagonals(node.y, parent & 255u));
    }
    if thread == 0u { atomicStore(&piled, 0u); }
    workgroupBarrier();
    var chunks = 0u;
    for (var parent = 0u; parent < job.size; parent++) { chunks += chunks_of(sources[parent].y); }
    return chunks;
}

// Sifts the chunks from `first` on into the pile, and returns its length.
fn sift(thread: u32, first: u32) -> u32 {
    var chunk = first + thread / 8u;
    var source = vec4u(0u, 0u, 1u, 1u);
    for (var parent = 0u; parent < job.size; parent++) {
        let chunks = chunks_of(sources[parent].y);
        if chunk < chunks { source = sources[parent]; break; }
        chunk -= chunks;
    }
    var loaded: array<vec4u, LOADS>;
    for (var i = 0u; i < LOADS; i++) {
        let pair = chunk * (CHUNK / 2u) + 8u * i + thread % 8u;
        loaded[i] = vec4u(~0u);
        if pair < source.y { loaded[i] = lists[source.x + pair]; }
    }
    let queen = source.zw;
    var kept = 0u;
    for (var i = 0u; i < LOADS; i++) {
        kept += u32(((loaded[i].x & queen.x) | (loaded[i].y & queen.y)) == 0u);
        kept += u32(((loaded[i].z & queen.x) | (loaded[i].w & queen.y)) == 0u);
    }
    var at = atomicAdd(&piled, kept);
    for (var i = 0u; i < LOADS; i++) {
        if ((loaded[i].x & queen.x) | (loaded[i].y & queen.y)) == 0u {
            pile[at] = loaded[i].x | queen.x;
            pile[PILE + at] = loaded[i].y | queen.y;
            at++;
        }
        if ((loaded[i].z & queen.x) | (loaded[i].w & queen.y)) == 0u {
            pile[at] = loaded[i].z | queen.x;
            pile[PILE + at] = loaded[i].w | queen.y;
            at++;
        }
    }
    workgroupBarrier();
    let len = atomicLoad(&piled);
    workgroupBarrier();
    return len;
}

fn piled_placement(i: u32, len: u32) -> vec2u {
    return select(vec2u(~0u), vec2u(pile[i], pile[PILE + i]), i < len);
}

@compute @workgroup_size(THREADS)
fn grow(@builtin(local_invocation_index) thread: u32,
        @builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) grid: vec3u) {
    let all = find_sources(thread, id.x, tree[job.nodes + id.y]);
    let chunks = select(0u, all, is_short(thread, all, 1u));
    var start = 0u;
    var written = 0u;
    var has_room = false;
    var first = 0u;
    for (; first < chunks; first += THREADS / 8u) {
        let len = sift(thread, first);
        let left = chunks - min(chunks, first + THREADS / 8u);
        if len <= ENOUGH && left > 0u { continue; }
        if !has_room {
            // A list that outgrows the pile takes room for all that is still to be sifted.
            let most = (len + left * CHUNK + 3u) & ~3u;
            if thread == 0u { room = atomicAdd(&proof.used[job.size], most); }
            start = workgroupUniformLoad(&room);
            has_room = true;
            if most > arrayLength(&new_lists) || start > arrayLength(&new_lists) - most {
                // The list stays empty, and the host starts again with less.
                atomicStore(&proof.is_cramped, 1u);
                start = 0u;
                break;
            }
        }
        // A list of odd length ends in a blank, which uses all diagonals.
        let end = len + select(0u, (written + len) % 2u, left == 0u);
        for (var i = thread; i < end; i += THREADS) { new_lists[start + written + i] = piled_placement(i, len); }
        written += end;
        if left > 0u {
            if thread == 0u { atomicStore(&piled, 0u); }
            workgroupBarrier();
        }
    }
    if thread == 0u { new_bounds[id.y * grid.x + id.x] = vec2u(start, written) / 2u; }
    if first >= chunks { report(thread, id.x); }
}

// Word w is the placements w, w + words, and so on. Afterwards place d * words + w holds those
// that leave diagonal d free. An odd number of words keeps the diagonals in different banks.
fn transpose_pile(thread: u32, len: u32, words: u32) {
    for (var task = thread; task < 2u * words; task += THREADS) {
        let word = task % words;
        let base = task / words * PILE + word;
        var bits: array<u32, 32>;
        for (var i = 0u; i < 32u; i++) {
            bits[i] = select(0u, ~pile[base + i * words], word + i * words < len);
        }
        for (var stage = 0u; stage < 5u; stage++) {
            let shift = 16u >> stage;
            let mask = 0xffffffffu / ((1u << shift) + 1u);
            for (var i = 0u; i < 16u; i++) {
                let low = i / (16u >> stage) * (32u >> stage) + i % (16u >> stage);
                let a = bits[low];
                let b = bits[low + shift];
                bits[low] = (a & mask) | ((b << shift) & ~mask);
                bits[low + shift] = ((a >> shift) & mask) | (b & ~mask);
            }
        }
        for (var i = 0u; i < 32u; i++) {
            pile[base + i * words] = bits[i];
        }
    }
    workgroupBarrier();
}

// Counts one tile of one table.
fn count_tile(tile: u32, table: vec4u, words: u32) {
    var columns: array<u32, A + B>;
    var places: array<vec4u, A + B>;
    for (var i = 0u; i < A + B; i++) {
        columns[i] = (window[tile + i / 4u] >> (8u * (i % 4u))) & 255u;
        places[i] = vec4u(diagonals(table.x, columns[i]), diagonals(table.y, columns[i])) * words
            + vec4u(0u, PILE, 0u, PILE);
    }
    // A running bit of each sum absorbs both orders of the two rows, so one popcount serves both.
    var ones: array<u32, A * B>;
    var twos: array<u32, A * B>;
    for (var i = 0u; i < A * B; i++) {
        ones[i] = 0u;
        twos[i] = 0u;
    }
    for (var word = 0u; word < words; word++) {
        var open: array<vec2u, A + B>;
        for (var i = 0u; i < A + B; i++) {
            let place = places[i] + word;
            open[i] = vec2u(pile[place.x] & pile[place.y], pile[place.z] & pile[place.w]);
        }
        for (var i = 0u; i < A * B; i++) {
            let both = open[i / B] & open[A + i % B].yx;
            let once = ones[i] ^ both.x;
            let twice = once ^ both.y;
            twos[i] += countOneBits((ones[i] & ~once) | (once & ~twice));
            ones[i] = twice;
        }
    }
    let rows = abs(i32(table.x - table.y));
    for (var i = 0u; i < A * B; i++) {
        let cell = (window[tile + 2u + i / 2u] >> (16u * (i % 2u))) & 0xffffu;
        let total = 2u * twos[i] + countOneBits(ones[i]);
        if cell != NO_CELL && total != 0u && 2 * abs(i32(columns[i / B] - columns[A + i % B])) != rows {
            atomicAdd(&totals[table.z + 8u * cell], total);
        }
    }
}

@compute @workgroup_size(THREADS)
fn count(@builtin(local_invocation_index) thread: u32,
         @builtin(workgroup_id) id: vec3u) {
    let node = tree[job.nodes + id.y];
    let tiles = window[job.tiles + id.x];
    let tasks = (window[job.tiles + id.x + 1u] - tiles) / TILE_WORDS * node.w;
    let all = find_sources(thread, id.x, node);
    let chunks = select(0u, all, is_short(thread, all, tasks / THREADS + 1u));
    var first = 0u;
    for (; first < chunks; first += THREADS / 8u) {
        let len = sift(thread, first);
        let is_last = first + THREADS / 8u >= chunks;
        if len == 0u || (len <= ENOUGH && !is_last) { continue; }
        let words = (len + 31u) / 32u | 1u;
        transpose_pile(thread, len, words);
        for (var task = thread; task < tasks; task += THREADS) {
            count_tile(tiles + task / node.w * TILE_WORDS, tree[node.z + task % node.w], words);
        }
        if !is_last {
            if thread == 0u { atomicStore(&piled, 0u); }
            workgroupBarrier();
        }
    }
    if first >= chunks { report(thread, id.x); }
}

// Adds the totals to the batch's, which stop at 65,535, and clears them for the next submission.
@compute @workgroup_size(256)
fn pack(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) id: vec3u,
        @builtin(num_workgroups) grid: vec3u) {
    if thread == 0u { atomicStore(&checksum, 0u); }
    workgroupBarrier();
    var own = 0u;
    for (var i = 256u * id.x + thread; i < job.len; i += 256u * grid.x) {
        let old = select(result[i], 0u, job.is_first != 0u);
        let found = vec2u(atomicLoad(&totals[2u * i]), atomicLoad(&totals[2u * i + 1u]));
        let sum = min(found + vec2u(old & 0xffffu, old >> 16u), vec2u(0xffffu));
        atomicStore(&totals[2u * i], 0u);
        atomicStore(&totals[2u * i + 1u], 0u);
        let word = sum.x | (sum.y << 16u);
        result[i] = word;
        own += word * (2u * i + 1u);
    }
    atomicAdd(&checksum, own);
    workgroupBarrier();
    if thread == 0u { atomicAdd(&proof.checksum, atomicLoad(&checksum)); }
    report(thread, id.x);
}
