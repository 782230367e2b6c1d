//! Says what the user asked of the host, in place of the system call that it came down to.
//!
//! In Rust, the module of `std` through which the chain enters tells. In C, the function does.

use crate::passes::Finding;
use crate::{Code, Frame, Owner};

struct Service {
    code: Code,
    /// Follows "the kernel".
    action: &'static str,
    help: &'static str,
    /// Modules, as paths below `library/std/src`.
    modules: &'static [&'static str],
    /// Functions of the C library. A final `*` stands for any ending.
    functions: &'static str,
}

const READ_FIRST: &str = "a device has no operating system: read on the host and upload the data, \
                          or write to a buffer and save it afterwards";
const ASK_FIRST: &str = "ask on the host, and capture the answer";
const RANDOM: &str = "seed a generator from the item's index and a captured number";

/// The first that fits wins.
const SERVICES: [Service; 11] = [
    Service {
        code: Code::Io,
        action: "opens a file",
        help: READ_FIRST,
        modules: &[],
        functions: "open open64 openat* fopen* creat creat64",
    },
    Service {
        code: Code::Io,
        action: "uses the file system",
        help: READ_FIRST,
        modules: &["fs", "path", "os/unix/fs"],
        functions: "stat stat64 statx fstat* lstat* opendir readdir* mkdir unlink remove rename",
    },
    Service {
        code: Code::Io,
        action: "uses the network",
        help: READ_FIRST,
        modules: &["net", "os/unix/net"],
        functions: "socket connect bind listen accept accept4 send sendto recv recvfrom getaddrinfo",
    },
    Service {
        code: Code::Io,
        action: "uses a standard stream",
        help: "only `print!`, `eprint!` and `printf` work on a device; pass data in buffers",
        modules: &["io/stdio"],
        functions: "stdin stdout stderr getchar scanf __isoc*",
    },
    Service {
        code: Code::Io,
        action: "reads or writes a file",
        help: READ_FIRST,
        modules: &[],
        functions: "read write close lseek* fread fwrite fgets fgetc fputs fputc fprintf fclose fflush",
    },
    Service {
        code: Code::Clock,
        action: "reads the clock",
        help: "read it on the host and capture the value, or time the launch from the host",
        modules: &["time"],
        functions: "clock_gettime gettimeofday time clock timespec_get",
    },
    Service {
        code: Code::Threads,
        action: "uses a lock or a channel",
        help: "a work item cannot wait for another; use atomics in a buffer, or two launches",
        modules: &["sync"],
        functions: "pthread_mutex_* pthread_cond_* pthread_rwlock_* pthread_once mtx_* cnd_* sem_*",
    },
    Service {
        code: Code::Threads,
        action: "starts, stops or asks about a thread",
        help: "the work items are the device's threads; launch more of them",
        modules: &["thread"],
        functions: "pthread_* thrd_* sched_* sleep usleep nanosleep",
    },
    Service {
        code: Code::System,
        action: "asks the operating system for random numbers",
        help: RANDOM,
        modules: &["random"],
        functions: "getrandom getentropy arc4random*",
    },
    Service {
        code: Code::System,
        action: "reads the program's environment",
        help: ASK_FIRST,
        modules: &["env"],
        functions: "getenv secure_getenv getcwd",
    },
    Service {
        code: Code::System,
        action: "controls a process",
        help: "do that on the host; to stop a kernel, panic or abort",
        modules: &["process"],
        functions: "exit _exit fork system execv* posix_spawn* kill",
    },
];

/// The frame's file below `library/std/src`, without its extension.
fn module_of(frame: &Frame) -> Option<String> {
    let path = frame.location.as_ref().filter(|it| it.owner() == Owner::Std)?.path();
    Some(path.to_str()?.split_once("library/std/src/")?.1.trim_end_matches(".rs").into())
}

pub(super) fn explain(finding: &mut Finding<'_>) {
    const LOCAL_KEY: &str = "thread/local";
    let Some(symbol) = finding.problem.symbol.clone() else { return };
    // What lies within `LocalKey` is the macro's. The use is where the user calls it.
    let is_key = |frame: &Frame| module_of(frame).is_some_and(|module| module == LOCAL_KEY);
    if finding.problem.code == Code::ThreadLocal
        && let Some(key) = finding.chain.iter().position(is_key)
    {
        finding.chain.drain(..key);
    }
    let code = finding.problem.code;
    if finding.names_their_state()
        || !matches!(code, Code::Undefined | Code::HostStatic | Code::ThreadLocal)
    {
        return;
    }

    let by_function = SERVICES.iter().find(|service| {
        service.functions.split(' ').any(|name| match name.strip_suffix('*') {
            Some(start) => symbol.starts_with(start),
            None => symbol == name,
        })
    });
    // Only the innermost run of `std` counts: an outer one merely calls the user's closure.
    let in_std = finding.chain.iter().take_while(|it| it.owner().is_none_or(|it| it == Owner::Std));
    let modules: Vec<_> = in_std.filter_map(module_of).filter(|it| it != LOCAL_KEY).collect();
    let by_module = modules.iter().rev().find_map(|module| {
        let holds = |name: &&str| {
            module.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        SERVICES.iter().find(|service| service.modules.iter().any(holds))
    });
    let Some(mut service) = by_module.or(by_function) else { return };
    let opens = |frame: &Frame| {
        let name = frame.function.rsplit("::").next().unwrap_or_default();
        ["open", "create", "read", "read_to_string", "write"].contains(&name)
    };
    if service.modules.contains(&"fs") && finding.chain.iter().any(opens) {
        service = &SERVICES[0];
    }
    finding.problem.code = service.code;
    finding.problem.message = format!("the kernel {}", service.action);
    finding.problem.help = service.help.into();
}
