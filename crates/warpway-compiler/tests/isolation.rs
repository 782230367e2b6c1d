//! A worker contains whatever happens in it. This program is its own worker, and its own parent to
//! be killed, so it has no harness.

use std::io::{BufRead, BufReader};
use std::process::{Command, ExitCode, Stdio};
use std::time::Duration;

use warpway_compiler::{Cause, Error, Input, Job, Source, Stage, Stopped, Toolchain, Worker};

fn ourselves(role: &str) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.env("ROLE", role);
    command
}

/// The worker misbehaves as the kernel's name says.
fn job(name: &str) -> Job {
    let text = format!("define void @{name}(ptr %out) {{ store i32 7, ptr %out  ret void }}");
    Job::new(Source::new([Input::Bytes("in.ll".into(), text.into())], name), vec!["ptx".into()])
}

fn serve() -> ExitCode {
    warpway_compiler::serve_with(|compiler| {
        compiler.add_pass(Stage::Optimized, "misbehave", |run, module| {
            let (name, mut hoard) = (run.entry(module).name(), Vec::new());
            println!("this is no part of the protocol");
            match name.as_str() {
                "aborts" => std::process::abort(),
                "exits" => std::process::exit(1),
                "panics" => panic!("on purpose"),
                "overflows" => drop(deeper(0)),
                "hangs" => loop {
                    std::thread::park();
                },
                // Bounded, in case the limit does not work.
                "grows" => (0..2000).for_each(|_| hoard.push(vec![1u8; 1 << 20])),
                _ => {}
            }
            Ok(())
        });
    })
}

fn deeper(depth: u64) -> Box<u64> {
    let frame = std::hint::black_box([depth; 1 << 12]);
    Box::new(if depth == u64::MAX { 0 } else { *deeper(depth + 1) + frame[7] })
}

fn stopped(worker: &mut Worker, job: &Job) -> Stopped {
    match worker.compile(job) {
        Err(Error::Stopped(stopped)) => *stopped,
        other => panic!("the worker was not stopped: {other:?}"),
    }
}

fn is_running(id: u32) -> bool {
    let status = std::fs::read_to_string(format!("/proc/{id}/status"));
    status.is_ok_and(|status| !status.contains("zombie"))
}

fn each_ending_is_an_error_with_its_stage_and_a_reproducer() {
    let (mut worker, folder) = (
        Worker::new(ourselves("worker"), Toolchain::find().unwrap()),
        tempfile::tempdir().unwrap(),
    );
    worker.reproducers = Some(folder.path().into());
    let first = worker.compile(&job("fine")).unwrap().files;
    let id = worker.id();
    assert!(matches!(worker.compile(&Job::new(job("fine").source, vec![])), Err(Error::Usage(_))));
    assert_eq!((worker.compile(&job("fine")).unwrap().files, worker.id()), (first.clone(), id));

    let usual = worker.limits;
    for (name, expected) in [
        ("aborts", "SIGABRT"),
        ("exits", "exit status: 1"),
        ("panics", "on purpose"),
        ("overflows", "overflowed its stack"),
        ("hangs", "time limit of 3s"),
        ("grows", "memory limit of 500 MiB"),
    ] {
        match name {
            "hangs" => worker.limits.time = Duration::from_secs(3),
            "grows" => worker.limits.memory = 500 << 20,
            _ => {}
        }
        let id = worker.id().unwrap();
        let stopped = stopped(&mut worker, &job(name));
        let message = stopped.to_string();
        assert!(message.contains(expected), "{message}");
        assert!(message.contains("at the stage `optimized` of ptx:sm_70"), "{message}");
        assert_eq!(stopped.is_internal(), matches!(stopped.cause, Cause::Crash(_)));
        assert!(!is_running(id));

        let request = std::fs::read(stopped.reproducer.unwrap().join("request.json")).unwrap();
        if name == "panics" {
            let again = self::stopped(&mut worker, &serde_json::from_slice(&request).unwrap());
            assert!(again.to_string().contains(expected));
        }
        worker.limits = usual;
        assert_eq!(worker.compile(&job("fine")).unwrap().files, first);
    }
    let id = worker.id().unwrap();
    drop(worker);
    assert!(!is_running(id));
}

fn parent() -> ExitCode {
    let mut worker = Worker::new(ourselves("worker"), Toolchain::find().unwrap());
    worker.compile(&job("fine")).unwrap();
    println!("{}", worker.id().unwrap());
    worker.compile(&job("hangs")).map_or(ExitCode::FAILURE, |_| ExitCode::SUCCESS)
}

fn a_hung_worker_ends_when_its_parent_is_killed() {
    let mut parent = ourselves("parent").stdout(Stdio::piped()).spawn().unwrap();
    let line = BufReader::new(parent.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let id = line.parse().unwrap();
    std::thread::sleep(Duration::from_millis(300));
    assert!(is_running(id));
    parent.kill().and_then(|()| parent.wait()).unwrap();
    let has_ended = |_| {
        std::thread::sleep(Duration::from_millis(20));
        !is_running(id)
    };
    assert!((0..3000).any(has_ended));
}

fn main() -> ExitCode {
    match std::env::var("ROLE").as_deref() {
        Ok("worker") => return serve(),
        Ok("parent") => return parent(),
        _ => {}
    }
    each_ending_is_an_error_with_its_stage_and_a_reproducer();
    a_hung_worker_ends_when_its_parent_is_killed();
    println!("isolation: ok");
    ExitCode::SUCCESS
}
