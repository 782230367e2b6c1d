//! A device in a static is never dropped. Drivers tear themselves down when the process exits, and crash if a thread
//! is still submitting then, or for lavapipe still running a kernel. So every stream is brought to rest first.

use std::sync::{Arc, Mutex, Once, Weak};

use super::stream::Batches;
use crate::drivers::lock;

static STREAMS: Mutex<Vec<Weak<Batches>>> = Mutex::new(Vec::new());

pub(super) fn rest_at_exit(batches: &Arc<Batches>) {
    extern "C" fn rest_all() {
        let all = Vec::from_iter(lock(&STREAMS).iter().filter_map(Weak::upgrade));
        all.iter().for_each(|batches| batches.come_to_rest());
    }
    // Handlers run in reverse order, and the driver has registered its own by now.
    static REGISTERED: Once = Once::new();
    // SAFETY: the function lasts as long as the code that registers it.
    REGISTERED.call_once(|| _ = unsafe { libc::atexit(rest_all) });
    let mut all = lock(&STREAMS);
    all.retain(|other| other.strong_count() > 0);
    all.push(Arc::downgrade(batches));
}
