//! However a context was made, LLVM's errors are values and the context works afterwards. Without a
//! handler, most of these would end the test program.

mod support;

use std::ffi::c_void;
use std::sync::atomic::{AtomicU32, Ordering};

use support::llvm;
use warpway_llvm::{Context, Error, FileKind, Jit, Machine};

const ANSWER: &[u8] = b"define i32 @answer() { ret i32 42 }";

/// The same bitcode, as if LLVM 99 had written it.
fn from_the_future(bitcode: &[u8]) -> Vec<u8> {
    // A letter takes 6 bits if all the producer's fit that, and else 12.
    let short =
        |it: u8| u128::from(if it.is_ascii_digit() { it - b'0' + 52 } else { it - b'A' + 26 });
    let long = |it: u8| u128::from(it & 31 | 32) | u128::from(it >> 5) << 6;
    let head = u128::from_le_bytes(bitcode[12..28].try_into().unwrap());
    let patch = |width: u32, letter: &dyn Fn(u8) -> u128| {
        let pack = |text: &str| text.bytes().rev().fold(0, |all, it| all << width | letter(it));
        let (old, new) = (pack(&format!("LLVM{}", llvm().version()[0])), pack("LLVM99"));
        let at = (0..=128 - 6 * width).find(|at| head >> at & ((1 << (6 * width)) - 1) == old)?;
        Some(head ^ (old ^ new) << at)
    };
    let patched = patch(6, &short).or(patch(12, &long)).unwrap();
    [&bitcode[..12], &patched.to_le_bytes(), &bitcode[28..]].concat()
}

fn survives_errors(context: &Context) {
    let bitcode = context.parse("answer", ANSWER).unwrap().to_bitcode();
    // Some other bitstream, such as clang's serialised diagnostics, in the wrapper of bitcode.
    let foreign =
        [b"\xde\xc0\x17\x0b\0\0\0\0\x14\0\0\0\x08\0\0\0\0\0\0\0", &b"DIAG\0\0\0\0"[..]].concat();
    let future = from_the_future(&bitcode);
    for bytes in
        [&bitcode[..bitcode.len() / 8 * 4], &bitcode[..8], &foreign, b"\x7fELF\x02\x01", &future]
    {
        assert!(matches!(context.parse("bad", bytes), Err(Error::Read(_))));
        assert!(matches!(context.parse_lazily(bytes), Err(Error::Read(why)) if !why.is_empty()));
    }
    let why = context.parse("future", &future).err().unwrap().to_string();
    let ours = format!("Warpway has LLVM {}.", llvm().version()[0]);
    assert!(
        why.contains("from LLVM 99.") && why.contains(&ours) && why.contains("WARPWAY_LLVM"),
        "{why}"
    );

    let parse = |text: &str| context.parse("test", text.as_bytes()).unwrap();
    let mut twice = context.parse("answer", &bitcode).unwrap();
    let failed = twice.link(context.parse_lazily(&bitcode).unwrap());
    assert!(matches!(failed, Err(Error::Link(why)) if why.contains("multiply defined")));

    let machine = Machine::new(llvm(), "x86_64-unknown-linux-gnu", "x86-64", "", 0).unwrap();
    let wrong = parse(r#"define void @f() { call void asm "no such instruction", ""() ret void }"#);
    wrong.retarget(&machine);
    let failed = machine.emit(wrong, FileKind::Object);
    assert!(matches!(failed, Err(Error::BackEnd(why)) if why.contains("no such instruction")));

    // LLVM's own reader verifies a module that has debug information, and aborts.
    let flag = r#"!llvm.module.flags = !{!0}  !0 = !{i32 2, !"Debug Info Version", i32 3}"#;
    let mut invalid = parse(&format!("define i8 @f() {{ %x = add i8 %x, 1  ret i8 %x }} {flag}"));
    assert!(matches!(invalid.run_passes("default<O2>", None), Err(Error::Invalid(_))));
    assert!(matches!(parse("").run_passes("no-such-pass", None), Err(Error::Passes(_))));

    assert_eq!(context.take_warnings(), [""; 0]);
    parse(r#"target triple = "x86_64""#).link(parse(r#"target triple = "riscv64""#)).unwrap();
    assert!(
        matches!(&context.take_warnings()[..], [it] if it.contains("different target triples"))
    );

    let module = context.parse("answer", &bitcode).unwrap();
    module.retarget(&machine);
    assert!(
        String::from_utf8(machine.emit(module, FileKind::Assembly).unwrap())
            .unwrap()
            .contains("$42")
    );
}

#[test]
fn a_new_context() {
    survives_errors(&Context::new(llvm()));
}

#[test]
fn a_context_for_orc() {
    survives_errors(&Context::thread_safe(llvm()));
    let jit = Jit::new(llvm()).unwrap();
    survives_errors(jit.context());
    let add = |text: &[u8]| jit.add(jit.context().parse("test", text).unwrap());
    add(b"declare void @nowhere()  define void @calls() { call void @nowhere() ret void }")
        .unwrap();
    assert!(jit.address("calls").unwrap_err().to_string().contains("nowhere"));
    add(ANSWER).unwrap();
    assert!(add(ANSWER).is_err() && jit.address("absent").is_err());
    // SAFETY: this is its signature, and the JIT is alive.
    let answer: extern "C" fn() -> i32 =
        unsafe { std::mem::transmute(jit.address("answer").unwrap()) };
    assert_eq!(answer(), 42);
}

#[test]
fn an_adopted_context_gets_its_handler_back() {
    type Handle = *mut c_void;
    extern "C" fn count(_: Handle, counter: Handle) {
        // SAFETY: this is the counter below, which outlives the context.
        unsafe { &*counter.cast::<AtomicU32>() }.fetch_add(1, Ordering::Relaxed);
    }
    let counter = AtomicU32::new(0);
    // SAFETY: the library is loaded already, and each call has the header's types. The context is
    // ours alone, and outlives its adoption.
    unsafe {
        let library = libloading::Library::new(llvm().path()).unwrap();
        macro_rules! call {
            ($name:literal($($argument:expr => $ty:ty),*) -> $result:ty) => {
                library.get::<unsafe extern "C" fn($($ty),*) -> $result>($name).unwrap()($($argument),*)
            };
        }
        let raw = call!("LLVMContextCreate"() -> Handle);
        survives_errors(&Context::adopt(llvm(), raw));
        assert!(call!("LLVMContextGetDiagnosticHandler"(raw => Handle) -> Handle).is_null());

        let data = (&raw const counter).cast_mut().cast();
        call!("LLVMContextSetDiagnosticHandler"(raw => Handle, count => extern "C" fn(Handle, Handle), data => Handle) -> ());
        survives_errors(&Context::adopt(llvm(), raw));
        assert_eq!(counter.load(Ordering::Relaxed), 0);

        let (text, mut module) = (c"junk".as_ptr().cast_mut().cast(), std::ptr::null_mut());
        let buffer = call!("LLVMCreateMemoryBufferWithMemoryRangeCopy"(text => Handle, 4 => usize, text => Handle) -> Handle);
        call!("LLVMParseBitcodeInContext2"(raw => Handle, buffer => Handle, &mut module => *mut Handle) -> i32);
        assert_eq!(counter.load(Ordering::Relaxed), 1);
        call!("LLVMContextDispose"(raw => Handle) -> ());
    }
}

#[test]
fn a_value_of_an_unknown_kind_is_an_error() {
    // LLVM 23 has constants of the type `byte`. Earlier ones refuse the text themselves.
    let text = b"define void @f(ptr %p) { store b8 1, ptr %p ret void }";
    let Err(Error::Read(why)) = Context::new(llvm()).parse("new", text) else {
        panic!("it is read")
    };
    assert_eq!(why.contains("`b8 1` is of a kind"), llvm().version()[0] >= 23, "{why}");
}
