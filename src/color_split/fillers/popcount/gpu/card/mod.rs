//! A card's buffers, and one submission to it.
//!
//! Failed work can come back as zeros with no error, and zero is a common true count. So every
//! workgroup adds a fresh token to a tally when it is done, the card sums the totals that it hands
//! back, and nothing is believed without both.

#[cfg(test)]
pub(super) mod testing;

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice, pod_read_unaligned};
use wgpu::{BindGroup, Buffer, BufferUsages as Use, ErrorFilter};

#[cfg(test)]
use self::testing::Fault;
use super::adapters::{Connection, is_software};
use super::device::{HOST_BYTES, Halt, LANES};
use crate::engine::stop::Stop;

/// The bytes of a batch's 32-bit totals. No card allows less in one binding.
pub(super) const TOTALS_BYTES: u64 = 2 * HOST_BYTES;
/// The most stems in a batch, the most entries in its tree, and the most placements in a part.
pub(super) const MOST_STEMS: usize = 64;
pub(super) const MOST_NODES: usize = 1 << 14;
pub(super) const LONGEST_PART: usize = 1 << 18;
/// An arena is as large as the card allows within these bytes. With two of the largest, all
/// buffers take under 3 GB.
const ARENA_BYTES: [u64; 2] = [16 << 20, 1 << 30];
/// The arenas leave this much of the card for the windows, which come later.
const WINDOWS_BYTES: u64 = 128 << 20;
/// Submissions aim at this long. One that takes three times as long as foreseen should still
/// end within 50 ms, so that a desktop stays usable, no watchdog fires, and a stop is prompt.
const AIM: Duration = Duration::from_millis(15);
/// A submission takes milliseconds, but a driver may compile the shader for the first.
const HANG: Duration = Duration::from_secs(60);
const HANG_AFTER_STOP: Duration = Duration::from_secs(2);

/// What one dispatch is to do.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Job {
    /// The columns in a set of its level, and so that set's number of parents.
    pub size: u32,
    /// Where the level starts in the window's words, and how many sets the one before has.
    pub parents: u32,
    pub parent_sets: u32,
    /// Where its nodes start in the tree.
    pub nodes: u32,
    /// Of the inner columns.
    pub parity: u32,
    pub tiles: u32,
    /// For `pack`: the words of the batch's result, and whether this is its first part.
    pub len: u32,
    pub is_first: u32,
    /// A list that would take its workgroup more steps is too long.
    pub most_steps: u32,
    pub token: u32,
}

/// What the shader says of a submission.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Proof {
    /// Whether some list was too long, or found no room.
    is_cramped: u32,
    checksum: u32,
    /// The most that any workgroup needed, if that came near the limit.
    steps: u32,
    /// By size of set: the placements that its lists asked room for.
    used: [u32; 13],
    tallies: [u32; 256],
}

const PROOF_BYTES: u64 = size_of::<Proof>() as u64;

/// A batch and a part.
pub(super) struct Submission<'a> {
    pub window: &'a Buffer,
    pub tree: &'a [[u32; 4]],
    /// By level: its job, and its numbers of sets and of nodes.
    pub levels: &'a [(Job, [u32; 2])],
    pub part: &'a [u64],
    pub is_first: bool,
    /// The words of the batch's result, and where they go once the last part has been added.
    pub len: usize,
    pub result: Option<&'a mut [u8]>,
}

/// How a submission went.
pub(super) struct Load {
    pub time: Duration,
    /// Whether its work did not fit, so that the batch's result is void.
    pub is_cramped: bool,
    /// The shares that it needed of the time aimed at, of an arena, and of the steps of a workgroup.
    pub aim: f64,
    pub room: f64,
    pub steps: f64,
}

pub(super) struct Card {
    device: wgpu::Device,
    queue: wgpu::Queue,
    layout: wgpu::BindGroupLayout,
    /// `grow`, `count` and `pack`.
    pipelines: [wgpu::ComputePipeline; 3],
    /// Levels take turns in these: lists, and their bounds. Submissions run one after another, and
    /// leave nothing here or in the totals, so all lanes share them.
    arenas: [[Buffer; 2]; 2],
    totals: Buffer,
    most_steps: u32,
    aim: Duration,
    idle: (Mutex<Vec<Lane>>, Condvar),
    /// When the latest submission ended.
    latest: Arc<Mutex<Instant>>,
    /// The first thing that went wrong. The card is not used after that.
    failure: Arc<OnceLock<String>>,
    #[cfg(test)]
    pub fault: Mutex<Option<(Fault, u32)>>,
}

pub(super) struct Lane {
    tree: Buffer,
    /// The part, as the one list of a level.
    root: [Buffer; 2],
    proof: Buffer,
    result: Buffer,
    /// The proof and the result, where the CPU can read them.
    host: Buffer,
}

fn buffer(device: &wgpu::Device, size: u64, usage: Use) -> Buffer {
    device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size,
        usage,
        mapped_at_creation: false,
    })
}

/// A lack of memory can be survived only while a buffer is made.
fn allocate<T>(device: &wgpu::Device, make: impl FnOnce() -> T) -> Result<T, String> {
    let scopes =
        [ErrorFilter::Validation, ErrorFilter::OutOfMemory].map(|it| device.push_error_scope(it));
    let made = make();
    let errors =
        Vec::from_iter(scopes.into_iter().rev().filter_map(|it| pollster::block_on(it.pop())));
    errors
        .first()
        .map_or(Ok(made), |error| Err(format!("cannot allocate its memory: {}", words(error))))
}

/// On one line.
fn words(text: &impl ToString) -> String {
    Vec::from_iter(text.to_string().split_whitespace()).join(" ")
}

fn pipelines(device: &wgpu::Device) -> (wgpu::BindGroupLayout, [wgpu::ComputePipeline; 3]) {
    let entries = Vec::from_iter((0..9).map(|binding| {
        let ty = wgpu::BufferBindingType::Storage { read_only: binding < 4 };
        let ty =
            wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty,
            count: None,
        }
    }));
    let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &entries,
    });
    let whole = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        label: None,
        bind_group_layouts: &[Some(&layout)],
        immediate_size: size_of::<Job>() as u32,
    });
    let source = wgpu::include_wgsl!("../piece.wgsl");
    // SAFETY: every loop of the shader is bounded by a constant or by a length that it is given. It
    // checks a list's room before it writes, and reads only lists that it has written or the root.
    // A pile holds a full step more than is ever left in it. All other indices come from a window
    // and a tree, for which `submit` asserts that the buffers are large enough.
    #[allow(unsafe_code)]
    let module = unsafe {
        device.create_shader_module_trusted(source, wgpu::ShaderRuntimeChecks::unchecked())
    };
    let pipeline = |entry| {
        let options = wgpu::PipelineCompilationOptions {
            zero_initialize_workgroup_memory: false,
            ..Default::default()
        };
        device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&whole),
            module: &module,
            entry_point: Some(entry),
            compilation_options: options,
            cache: None,
        })
    };
    (layout, ["grow", "count", "pack"].map(pipeline))
}

impl Card {
    /// Takes all the memory that it will need, but for the windows. No arena has more than
    /// `most_bytes`, if that is given.
    pub fn open(connection: &Connection, most_bytes: Option<u64>) -> Result<Self, String> {
        let (device, queue) = (connection.device.clone(), connection.queue.clone());
        let limits = device.limits();
        let largest = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
        let failure = Arc::new(OnceLock::new());
        let [on_error, on_loss] = [(); 2].map(|()| Arc::clone(&failure));
        device.on_uncaptured_error(Arc::new(move |error| _ = on_error.set(words(&error))));
        device.set_device_lost_callback(move |reason, text| {
            _ = on_loss
                .set(format!("the device was lost ({reason:?}) {text}").trim_end().to_owned())
        });
        let (layout, pipelines) = pipelines(&device);

        let storage = |size, usage| buffer(&device, size, Use::STORAGE | usage);
        let lane = || Lane {
            tree: storage(16 * MOST_NODES as u64, Use::COPY_DST),
            root: [8 * LONGEST_PART as u64 + 16, 8].map(|size| storage(size, Use::COPY_DST)),
            proof: storage(PROOF_BYTES, Use::COPY_SRC | Use::COPY_DST),
            result: storage(HOST_BYTES, Use::COPY_SRC),
            host: buffer(&device, PROOF_BYTES + HOST_BYTES, Use::MAP_READ | Use::COPY_DST),
        };
        let fixed =
            || (storage(TOTALS_BYTES, Use::empty()), Vec::from_iter((0..LANES).map(|_| lane())));
        let (totals, lanes) = allocate(&device, fixed)?;
        // A level has a list for each node and set, and fewer than 2^16 sets.
        let arena =
            |bytes| [bytes, (8 * MOST_STEMS as u64) << 16].map(|size| storage(size, Use::empty()));
        let for_windows = allocate(&device, || storage(WINDOWS_BYTES, Use::empty()))?;
        let mut bytes = most_bytes.unwrap_or(ARENA_BYTES[1]).min(1 << largest.ilog2());
        let arenas = loop {
            match allocate(&device, || [arena(bytes), arena(bytes)]) {
                Err(_) if bytes > ARENA_BYTES[0] => bytes /= 2,
                arenas => break arenas?,
            }
        };
        drop(for_windows);
        // Mesa's software driver silently ends a thread's loops after 65,535 turns in all. It holds up
        // no display, and even an empty submission can take it longer than the aim.
        let (most_steps, aim) =
            if is_software(&connection.info) { (100, 50 * AIM) } else { (1 << 14, AIM) };
        let card = Self {
            idle: (Mutex::new(lanes), Condvar::new()),
            latest: Arc::new(Mutex::new(Instant::now())),
            device,
            queue,
            layout,
            pipelines,
            arenas,
            totals,
            most_steps,
            aim,
            failure,
            #[cfg(test)]
            fault: Mutex::default(),
        };
        card.failure.get().cloned().map_or(Ok(card), Err)
    }

    /// Notes that the card is of no further use.
    pub fn fail(&self, cause: impl Into<String>) -> Halt {
        Halt::Failed(self.failure.get_or_init(|| cause.into()).clone())
    }

    fn check(&self) -> Result<(), Halt> {
        self.failure.get().map_or(Ok(()), |cause| Err(Halt::Failed(cause.clone())))
    }

    pub fn upload(&self, words: &[u32]) -> Result<Buffer, Halt> {
        let make = || buffer(&self.device, size_of_val(words) as u64, Use::STORAGE | Use::COPY_DST);
        let buffer = allocate(&self.device, make).map_err(|cause| self.fail(cause))?;
        self.queue.write_buffer(&buffer, 0, cast_slice(words));
        Ok(buffer)
    }

    /// Waits for a lane, and lends it.
    pub fn with_lane<T>(
        &self,
        stop: &Stop,
        work: impl FnOnce(&Lane) -> Result<T, Halt>,
    ) -> Result<T, Halt> {
        let (idle, is_returned) = &self.idle;
        let lock = || idle.lock().unwrap_or_else(PoisonError::into_inner);
        let lane = loop {
            self.check()?;
            stop.check().map_err(|_| Halt::Stopped)?;
            let mut lanes = lock();
            match lanes.pop() {
                Some(lane) => break lane,
                None => drop(is_returned.wait_timeout(lanes, Duration::from_millis(20))),
            }
        };
        let result = work(&lane);
        lock().push(lane);
        is_returned.notify_one();
        result
    }

    /// Runs a submission to its end, and checks its proof.
    pub fn submit(&self, lane: &Lane, work: Submission, stop: &Stop) -> Result<Load, Halt> {
        let fits =
            |&(_, [sets, nodes]): &(Job, [u32; 2])| sets < 1 << 16 && nodes as usize <= MOST_STEMS;
        assert!(work.levels.iter().all(fits) && work.levels.len() < 13);
        assert!(work.tree.len() <= MOST_NODES && work.part.len() <= LONGEST_PART);
        assert!(8 * work.len as u64 <= TOTALS_BYTES);
        self.check()?;
        // No number of workgroups makes zero of an odd token.
        let token = fastrand::u32(..) | 1;
        let (commands, workgroups) = self.encode(lane, &work, token);
        let submitted = Instant::now();
        self.queue.submit([commands]);
        let bytes = PROOF_BYTES + work.result.as_ref().map_or(0, |result| result.len() as u64);
        let time = self.map(lane, bytes, submitted, stop)?;

        let view = lane.host.get_mapped_range(..bytes).map_err(|cause| self.fail(words(&cause)))?;
        let (proof, result) = view.split_at(PROOF_BYTES as usize);
        let proof: Proof = pod_read_unaligned(proof);
        let mut checksum = proof.checksum;
        if let Some(own) = work.result {
            own.copy_from_slice(result);
            let weighed = own.as_chunks().0.iter().zip((1_u32..).step_by(2));
            let weighed =
                weighed.map(|(&word, weight)| u32::from_le_bytes(word).wrapping_mul(weight));
            checksum = weighed.fold(0, u32::wrapping_add);
        }
        drop(view);
        lane.host.unmap();
        self.check()?;
        let tally = proof.tallies.iter().copied().fold(0, u32::wrapping_add);
        if proof.is_cramped == 0 && tally != token.wrapping_mul(workgroups) {
            return Err(self.fail("it did not run all of a piece, and gave no error"));
        } else if checksum != proof.checksum {
            return Err(self.fail("the totals that came back are not those that it summed"));
        }
        let used = proof.used.into_iter().max().unwrap_or(0);
        Ok(Load {
            time,
            is_cramped: proof.is_cramped != 0,
            aim: time.div_duration_f64(self.aim),
            room: 8.0 * f64::from(used) / self.arenas[0][0].size() as f64,
            steps: f64::from(proof.steps) / f64::from(self.most_steps),
        })
    }

    /// Also returns the number of workgroups, modulo 2^32.
    fn encode(&self, lane: &Lane, work: &Submission, token: u32) -> (wgpu::CommandBuffer, u32) {
        // A list of odd length ends in a blank, which uses all diagonals.
        let pairs = work.part.len().div_ceil(2) as u32;
        self.queue.write_buffer(&lane.root[0], 0, cast_slice(&[work.part, &[!0]].concat()));
        self.queue.write_buffer(&lane.root[1], 0, cast_slice(&[0, pairs]));
        self.queue.write_buffer(&lane.tree, 0, cast_slice(work.tree));
        let [a, b] = &self.arenas;
        let groups = [(&lane.root, a), (a, b), (b, a)]
            .map(|(from, to)| self.bind(lane, work.window, from, to));

        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.clear_buffer(&lane.proof, 0, None);
        let (mut pass, mut workgroups) = (encoder.begin_compute_pass(&Default::default()), 0_u32);
        let [grow, count, pack] = &self.pipelines;
        let levels = work.levels.iter().enumerate().map(|(level, &(job, grid))| {
            let pipeline = if level + 1 == work.levels.len() { count } else { grow };
            (pipeline, if level == 0 { 0 } else { 2 - level % 2 }, job, grid)
        });
        let packing =
            Job { len: work.len as u32, is_first: work.is_first.into(), ..Job::default() };
        let packing = (pack, 0, packing, [work.len.div_ceil(1024).min(4096) as u32, 1]);
        #[cfg(test)]
        let fault = self.strike();
        for (pipeline, group, job, [x, y]) in levels.chain([packing]) {
            workgroups = workgroups.wrapping_add(x * y);
            #[cfg(test)]
            let (job, x) = match fault {
                Some(Fault::Gap) if pipeline == count => (job, 0),
                Some(Fault::Miscount) => (Job { parity: job.parity + 2, ..job }, x),
                _ => (job, x),
            };
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, &groups[group], &[]);
            pass.set_immediates(0, bytes_of(&Job { token, most_steps: self.most_steps, ..job }));
            pass.dispatch_workgroups(x, y, 1);
        }
        drop(pass);
        encoder.copy_buffer_to_buffer(&lane.proof, 0, &lane.host, 0, PROOF_BYTES);
        if let Some(result) = &work.result {
            encoder.copy_buffer_to_buffer(
                &lane.result,
                0,
                &lane.host,
                PROOF_BYTES,
                result.len() as u64,
            );
        }
        #[cfg(test)]
        if fault == Some(Fault::Zeros) {
            encoder.clear_buffer(&lane.host, PROOF_BYTES, None);
        }
        (encoder.finish(), workgroups)
    }

    fn bind(
        &self,
        lane: &Lane,
        window: &Buffer,
        from: &[Buffer; 2],
        to: &[Buffer; 2],
    ) -> BindGroup {
        let Lane { tree, proof, result, .. } = lane;
        let buffers =
            [window, tree, &from[0], &from[1], &to[0], &to[1], &self.totals, proof, result];
        let entries = buffers.iter().zip(0..).map(|(buffer, binding)| wgpu::BindGroupEntry {
            binding,
            resource: buffer.as_entire_binding(),
        });
        let entries = &Vec::from_iter(entries);
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.layout,
            entries,
        })
    }

    /// Waits until the start of a lane's host buffer can be read, and returns how long the card was
    /// at its submission. That began when it was `submitted`, or when the one before it ended.
    fn map(
        &self,
        lane: &Lane,
        bytes: u64,
        submitted: Instant,
        stop: &Stop,
    ) -> Result<Duration, Halt> {
        let ((sender, mapped), latest) = (channel(), Arc::clone(&self.latest));
        lane.host.map_async(wgpu::MapMode::Read, ..bytes, move |result| {
            let mut latest = latest.lock().unwrap_or_else(PoisonError::into_inner);
            let began = std::mem::replace(&mut *latest, Instant::now()).max(submitted);
            let _ = sender.send(result.map(|()| *latest - began));
        });
        // `Device::poll` would panic if the device is lost.
        let device = self.device.as_core().expect("only the native back ends are built");
        // Only the time spent waiting here counts towards a hang, so that Ctrl-Z is none.
        const STEP: Duration = Duration::from_millis(1);
        let (mut waited, mut patience) = (Duration::ZERO, HANG);
        #[cfg(test)]
        let (_sender, mapped) = self.hang(mapped, &mut patience);
        while waited < patience {
            let began = Instant::now();
            let polled = device
                .poll(wgpu::wgt::PollType::Wait { submission_index: None, timeout: Some(STEP) });
            if let Err(error) = polled
                && error.to_poll_error().is_none()
            {
                return Err(self.fail(words(&error)));
            }
            self.check()?;
            // Another feeder's poll may be about to report this submission.
            match mapped.recv_timeout(STEP.saturating_sub(began.elapsed())) {
                Ok(Ok(time)) => return Ok(time),
                Err(RecvTimeoutError::Timeout) => waited += began.elapsed().min(100 * STEP),
                _ => return Err(self.fail("its results cannot be read")),
            }
            if stop.check().is_err() {
                patience = patience.min(waited + HANG_AFTER_STOP);
            }
        }
        Err(self.fail(format!("it hangs: a moment's work has not ended in {} s", waited.as_secs())))
    }
}

/// Dropping a device waits for its work, which after a failure may never end.
impl Drop for Card {
    fn drop(&mut self) {
        if self.failure.get().is_some() {
            std::mem::forget((self.device.clone(), self.queue.clone()));
        }
    }
}
