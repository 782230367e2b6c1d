//! Many launches from several threads, with faults among them: every result must be right, every
//! fault must reach the thread that caused it, and memory must stay flat.
//!
//! `cargo xtask soak` runs this at full length.

use std::alloc::{GlobalAlloc, Layout, System};
use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::AtomicIsize;
use std::sync::atomic::Ordering::Relaxed;

use kernels::{device, mix};
use warpway::{Buffer, Device, Error, Group, Shared, Slot, global_id, kernel, local_index};

/// Two threads share one queue, a third has another queue of that device, and the last opens its own.
const THREADS: u64 = 4;
/// Memory is measured after each round.
const ROUNDS: u64 = 10;
const GROUP: usize = 32;
/// One length for all, since PoCL compiles a kernel again for each size of group.
const LEN: usize = 2 * GROUP;
const KINDS: u64 = 7;

static LIVE_BYTES: AtomicIsize = AtomicIsize::new(0);

struct Counting;

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LIVE_BYTES.fetch_add(layout.size() as isize, Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size() as isize, Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// This includes what drivers take, and mapped pages. Only Linux tells. Under qemu the figure would be
/// the emulator's, which keeps 245 KiB for each thread that has ended.
fn resident_bytes() -> isize {
    if !cfg!(target_os = "linux") || std::env::var_os("QEMU_CPU").is_some() {
        return 0;
    }
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
    line.trim_end_matches("kB").trim().parse::<isize>().unwrap() << 10
}

/// One launch: its number, which no other has, and the item that is to fault.
#[derive(Clone, Copy, warpway::Element)]
struct Job {
    number: u64,
    faulty: Option<usize>,
}

impl Job {
    /// The message has a float, so the host formats it by running the image's reporter.
    fn value(self, i: usize, word: u64) -> u64 {
        assert!(self.faulty != Some(i), "job {} failed at {:.1}", self.number, i as f32);
        mix(self.number, word) | 1
    }
}

#[kernel(group = [GROUP])]
fn mirror(
    group: &mut Group,
    job: Job,
    words: &[u64],
    mut out: Slot<u64>,
    mut tile: Shared<[u64; GROUP]>,
) {
    let i = global_id()[0];
    group.write(|writing| *tile.slot(writing) = job.value(i, words[i]));
    out.set(tile.read(group)[GROUP - 1 - local_index()]);
}

/// Makes one launch of the kind that `dice` picks, and downloads its result.
fn launch(device: &Device, job: Job, dice: u64, words: &Buffer<u64>) -> Result<Vec<u64>, Error> {
    let mut out = device.zeros(words.len())?;
    match dice % KINDS {
        0 => device.tabulate(&mut out, words, move |i, words| job.value(i, words[i]))?,
        1 => {
            // A faulting item leaves its block behind.
            device.update(&mut out, words, move |i, out, words| {
                let boxed = std::hint::black_box(Box::new(words[i]));
                *out = job.value(i, *boxed);
            })?
        }
        2 => {
            // So large a capture is copied to the device's memory.
            let jobs = [job; LEN];
            device.tabulate(&mut out, words, move |i, words| jobs[i].value(i, words[i]))?
        }
        3 => {
            // Zeros are no value here, so a fault that strayed would leave the buffer unsound.
            let value = move |word| NonZero::new(job.value(word as usize & 0xff, word)).unwrap();
            return Ok(device.map(words, value)?.to_vec()?.into_iter().map(NonZero::get).collect());
        }
        4 => {
            // Sizes from all over the pool, for which the other thread of a queue competes.
            let mut wide = device.zeros::<u64>(LEN << (dice / KINDS % 11))?;
            device.tabulate(&mut wide.slice_mut(..LEN)?, words, move |i, words| {
                job.value(i, words[i])
            })?;
            assert_eq!(wide.slice(wide.len() - 1..)?.to_vec()? == [0], wide.len() > LEN);
            device.copy(&mut out, &wide.slice(..LEN)?)?
        }
        5 => {
            // Through pinned memory, a queue that lasts only for this job, and an event.
            let (copier, mut host) = (device.new_queue()?, device.pinned(LEN, 0)?);
            device.tabulate(&mut out, words, move |i, words| job.value(i, words[i]))?;
            copier.wait_for(&device.record()?)?;
            out.move_to(&copier)?;
            out.start_read(&mut host)?;
            let values = host.get()?.to_vec();
            return device.synchronize().map(|()| values);
        }
        _ => {
            mirror(device, words.len(), job, words, &mut out)?;
            let mut values = out.to_vec()?;
            values.chunks_mut(GROUP).for_each(<[u64]>::reverse);
            return Ok(values);
        }
    }
    out.to_vec()
}

/// Runs and checks the job called `number`, and returns whether it faulted.
fn run(device: &Device, number: u64) -> bool {
    let [kind, chance, place] = [1, 2, 3].map(|salt| mix(mix(number, salt), 0) >> 32);
    let job = Job { number, faulty: (chance % 8 == 0).then_some(place as usize % LEN) };
    // A word's lowest byte is its index.
    let words: Vec<_> = (0..LEN as u64).map(|i| mix(number, i) << 8 | i).collect();
    match (launch(device, job, kind, &device.upload(&words).unwrap()), job.faulty) {
        (Ok(values), None) => {
            let expected = words.iter().enumerate().map(|(i, &word)| job.value(i, word));
            assert!(values.into_iter().eq(expected), "job {number} has a wrong result");
        }
        (Err(Error::Fault(fault)), Some(i)) => {
            assert_eq!(
                (fault.message, fault.item[0]),
                (format!("job {number} failed at {i}.0"), i)
            );
        }
        (Ok(_), Some(_)) => panic!("job {number} lost its fault"),
        (Err(error), _) => panic!("job {number}: {error}"),
    }
    job.faulty.is_some()
}

#[test]
fn threads_get_their_own_results_and_faults_in_flat_memory() {
    let launches = std::env::var("WARPWAY_SOAK").map_or(1000, |count| count.parse().unwrap());
    let each = u64::div_ceil(launches, THREADS * ROUNDS);
    let open = |device: Device| {
        device.set_heap_size(1 << 20).unwrap();
        // This loads every kernel, and fills the pool. The first device leaves the kernels in the driver's cache.
        let (job, words) = (Job { number: 0, faulty: None }, device.zeros(LEN).unwrap());
        (0..11 * KINDS).for_each(|kind| drop(launch(&device, job, kind, &words).unwrap()));
        // What a kernel needs only for a fault is loaded with its first one.
        let job = Job { faulty: Some(0), ..job };
        (0..KINDS).for_each(|kind| drop(launch(&device, job, kind, &words).unwrap_err()));
        device
    };
    let (shared, meeting) = (open(device()), std::sync::Barrier::new(THREADS as usize));
    let work = |thread: u64| {
        let device = match thread {
            0 | 1 => shared.clone(),
            2 => open(shared.new_queue().unwrap()),
            _ => open(device()),
        };
        let (mut faults, mut memory) = (Ok(0), Vec::with_capacity(ROUNDS as usize));
        for round in 0..ROUNDS {
            let first = (round * THREADS + thread) * each;
            let jobs = || (first..first + each).filter(|&number| run(&device, number)).count();
            // A thread that has failed still comes to the meetings, or the others would hang.
            faults = faults.and_then(|sum| Ok(sum + catch_unwind(AssertUnwindSafe(jobs))?));
            meeting.wait();
            memory.push([LIVE_BYTES.load(Relaxed), resident_bytes()]);
            meeting.wait();
        }
        (faults.unwrap_or_else(|panic| resume_unwind(panic)), memory)
    };
    let results: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..THREADS).map(|it| scope.spawn(move || work(it))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });

    let faults: usize = results.iter().map(|(faults, _)| faults).sum();
    // The first round fills the allocators' pools. A leak raises the least of several rounds, which
    // work that is still queued for a starved thread does not.
    let least =
        |rounds: &[[isize; 2]]| [0, 1].map(|at| rounds.iter().map(|it| it[at]).min().unwrap());
    let ([heap, resident], [last_heap, last_resident]) =
        (least(&results[0].1[1..4]), least(&results[0].1[7..]));
    println!(
        "{} launches and {faults} faults on {}: the heap went from {heap} to {last_heap} bytes, \
         and resident memory from {} to {} KiB",
        each * THREADS * ROUNDS,
        shared.name(),
        resident >> 10,
        last_resident >> 10
    );
    assert!(faults > 0);
    // To catch stale addresses, an emulator remembers its last 16,384 allocations.
    let room = if shared.name().starts_with("emulate") { 4 << 20 } else { 16 << 10 };
    assert!(last_heap - heap < room, "the heap grew: {:?}", results[0].1);
    assert!(last_resident - resident < 8 << 20, "resident memory grew: {:?}", results[0].1);
}
