//! A host that has only a target's file and its description launches the kernel and reports its
//! faults. It follows `docs/descriptions.md`, and uses nothing of the launcher.

#[path = "../gpu/mod.rs"]
mod gpu;
mod loaders;

use std::process::Command;

use gpu::{Kernel, finish};
use loaders::{Loader, Passed};
use serde_json::Value;

const KERNEL: &str = include_str!("../stored/services.ll");

fn number(value: &Value) -> usize {
    value.as_u64().unwrap_or_else(|| panic!("{value} is no number")) as usize
}

fn read(bytes: &[u8], offset: usize, size: usize) -> usize {
    bytes[offset..][..size].iter().rfold(0, |number, &byte| number << 8 | usize::from(byte))
}

struct Host {
    description: Value,
    loader: Box<dyn Loader>,
    /// The address of each input that is a buffer.
    buffers: Vec<Option<u64>>,
    is_constructing: bool,
}

impl Host {
    /// Makes the buffers, which last from one launch to the next.
    fn new(target: &str) -> Host {
        let folder = tempfile::tempdir().unwrap();
        let [source, file] = ["k.ll", "k.code"].map(|name| folder.path().join(name));
        std::fs::write(&source, KERNEL).unwrap();
        let mut compile = Command::new(env!("CARGO_BIN_EXE_warpway"));
        compile
            .args(["compile", "--kernel=k", "--target", target, "--describe=-"])
            .arg(&source)
            .arg("-o");
        let description: Value =
            serde_json::from_str(&finish(compile.arg(&file)).succeeded()).unwrap();
        assert_eq!(
            (&description["format"], number(&description["version"])),
            (&"warpway-description".into(), 1)
        );
        let mut loader = loaders::open(&description, &file, &source);
        let make = |input: &Value| {
            let length = input.get("length").map_or(3 * 8, number);
            let address = (input["type"] == "buffer").then(|| loader.allocate(length))?;
            let hex = input["initial"].as_str().unwrap_or_default();
            let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
            let mut bytes: Vec<_> = (0..hex.len()).step_by(2).map(byte).collect();
            for offset in input["relocations"].as_array().into_iter().flatten().map(number) {
                bytes.resize(bytes.len().max(offset + 8), 0);
                let sum = read(&bytes, offset, 8) as u64 + address;
                bytes[offset..][..8].copy_from_slice(&sum.to_le_bytes());
            }
            loader.write(address, &bytes);
            Some(address)
        };
        let buffers = description["inputs"].as_array().unwrap().iter().map(make).collect();
        Host { description, loader, buffers, is_constructing: false }
    }

    fn inputs(&self) -> impl Iterator<Item = (&Value, Option<u64>)> {
        self.description["inputs"].as_array().unwrap().iter().zip(self.buffers.iter().copied())
    }

    fn content(&mut self, role: &str, length: usize) -> Vec<u8> {
        let address =
            self.inputs().find_map(|(input, address)| address.filter(|_| input["role"] == role));
        self.loader.read(address.unwrap(), length)
    }

    /// Runs three items, and returns their results or the fault.
    fn launch(&mut self, how: u8, depth: u64) -> Result<Vec<usize>, String> {
        let triple = [100u32, 200, 300].map(u32::to_le_bytes).concat();
        let arguments = [&[how][..], &[], &7f32.to_le_bytes(), &triple, &depth.to_le_bytes()];
        let (mut parameters, mut writes, mut state) = (Vec::new(), Vec::new(), Vec::new());
        let block = self.inputs().find(|it| it.0["role"] == "block").and_then(|it| it.1);
        for (input, address) in self.inputs() {
            let bytes = match (address, input["value"].as_u64()) {
                _ if self.is_constructing && input["role"] == "construct" => {
                    1u64.to_le_bytes().into()
                }
                (Some(word), _) | (_, Some(word)) => word.to_le_bytes().into(),
                _ if input["type"] == "shared" => Vec::new(),
                _ => arguments[number(&input["number"])].to_vec(),
            };
            assert_eq!(input.get("size").map_or(bytes.len(), number), bytes.len());
            writes.extend(address.zip(input.get("clear").map(|it| vec![0; number(it)])));
            let place = &input["place"];
            match place["kind"].as_str().unwrap() {
                "parameter" => {
                    let index = number(&place["index"]);
                    parameters
                        .resize_with(parameters.len().max(index + 1), || Passed::Bytes(Vec::new()));
                    parameters[index] = match address {
                        Some(address) => Passed::Buffer(address),
                        None if input["type"] == "shared" => {
                            Passed::Shared(16 + number(&input["extra"]))
                        }
                        None => Passed::Bytes(bytes),
                    };
                }
                "block" => writes.push((block.unwrap() + number(&place["offset"]) as u64, bytes)),
                "symbol" | "state" => state.push((
                    place["name"].as_str().map(String::from),
                    number(&place["offset"]),
                    bytes,
                )),
                kind => assert_eq!((kind, number(&place["index"])), ("threadgroup", 0)),
            }
        }
        writes.into_iter().for_each(|(address, bytes)| self.loader.write(address, &bytes));
        self.loader.launch(&parameters, &state, if self.is_constructing { 1 } else { 3 }, 16);
        match self.fault() {
            Some(report) => Err(report),
            None => Ok(self.content("argument", 24).chunks(8).map(|it| read(it, 0, 8)).collect()),
        }
    }

    fn fault(&mut self) -> Option<String> {
        let length =
            self.inputs().find(|it| it.0["role"] == "fault").map(|it| number(&it.0["length"]));
        let (record, fault) = (self.content("fault", length?), &self.description["fault"]);
        let get = |name: &str, index: usize| {
            let (field, size) = (&fault["fields"][name], number(&fault["fields"][name]["size"]));
            read(&record, number(&field["offset"]) + index * size, size)
        };
        let site = fault["sites"].get(get("site", 0)).filter(|_| get("claimed", 0) != 0)?;
        let message = match site["template"].as_str() {
            Some(template) => {
                let fill = |part: &str| {
                    (0..4).fold(part.to_owned(), |text, at| {
                        text.replace(&format!("{{{at}}}"), &get("words", at).to_string())
                    })
                };
                template.split("{{").map(fill).collect::<Vec<_>>().join("{")
            }
            None => {
                assert_eq!(site["message"], "recorded");
                let text: Vec<_> = (0..get("length", 0)).map(|at| get("text", at) as u8).collect();
                let pieces: Vec<_> =
                    text.splitn(2, |&it| it == 0xff).map(String::from_utf8_lossy).collect();
                format!("{}:{}: {}", pieces[0], get("words", 0) >> 32, pieces[1])
            }
        };
        Some(format!("item {}: {message}", get("item", 0)))
    }

    /// The text of each record of output, joined.
    fn printed(&mut self) -> String {
        let written = read(&self.content("output", 16), 4, 4);
        let (bytes, mut at, mut text) = (self.content("output", 16 + written), 16, Vec::new());
        while at < bytes.len() {
            let length = read(&bytes, at + 12, 4);
            text.extend(&bytes[at + 16..][..length]);
            at += 16 + length.next_multiple_of(8);
        }
        text.sort_unstable();
        String::from_utf8(text).unwrap()
    }
}

fn launch_on(target: &str) {
    let mut host = Host::new(target);
    assert!(host.launch(0, 4).unwrap_err().contains("constructors have not run"));
    host.is_constructing = true;
    assert_eq!(host.launch(0, 4), Ok(vec![0; 3]));
    host.is_constructing = false;
    assert_eq!(host.launch(1, 4), Err("item 1: 1 of {4".into()));
    assert_eq!(host.launch(2, 4), Err("item 1: k.c:12: assertion failed: hi".into()));
    assert!(host.launch(0, 1 << 20).unwrap_err().contains("stack overflow in `depth`"));
    assert_eq!(host.launch(0, 4), Ok(vec![126, 226, 326]));
    assert_eq!(host.printed(), "\n\n\nhhhiii");
}

#[test]
fn metal_is_launched_from_its_description() {
    launch_on("metal");
}

#[test]
fn ptx_and_gcn_are_launched_from_their_descriptions() {
    launch_on("ptx");
    launch_on("emulate:gcn");
}

#[test]
fn an_object_for_the_cpu_is_launched_from_its_description() {
    launch_on("cpu");
}

#[test]
#[ignore = "needs an OpenCL runtime, which `cargo xtask test metal` installs"]
fn spirv_is_launched_from_its_description() {
    launch_on("spirv");
}

#[test]
#[ignore = "needs lavapipe, which `cargo xtask test vulkan` installs"]
fn a_shader_is_launched_from_its_description() {
    launch_on("vulkan");
}

#[test]
fn a_description_never_replaces_an_input_or_the_code() {
    let kernel = Kernel::new(gpu::REVERSE);
    let refused =
        |rest: &str| finish(&mut kernel.command("compile", &format!("--target metal {rest}")));
    refused("-o - --describe -").failed_with("cannot take both");
    refused("-o - --emit asm --describe unused.json").failed_with("cannot be used with");
    let mut command = kernel.command("compile", "--target metal -o - --describe");
    let input = command.get_args().nth(1).unwrap().to_owned();
    finish(command.arg(input)).failed_with("is an input");
}
