//! A kernel that leaves its buffers, or divides by zero, stops the CPU device with a signal.

const SIGNALS: [libc::c_int; 4] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL];

/// While this lives, such a signal ends the program as a kernel's fault does.
pub(super) struct Guard;

extern "C" fn report(_: libc::c_int) {
    let message =
        b"error: the kernel faulted: it used an invalid address, or an undefined operation\n";
    // SAFETY: both calls are allowed in a signal handler.
    unsafe {
        libc::write(2, message.as_ptr().cast(), message.len());
        libc::_exit(3);
    }
}

fn handle(handler: libc::sighandler_t) {
    for signal in SIGNALS {
        // SAFETY: the handler is the default, or `report`.
        unsafe { libc::signal(signal, handler) };
    }
}

impl Guard {
    pub(super) fn new() -> Guard {
        handle(report as *const () as libc::sighandler_t);
        Guard
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        handle(libc::SIG_DFL);
    }
}
