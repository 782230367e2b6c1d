//! What a caller sees of recovery and of the writer. The suite `typed` has old versions of LLVM
//! check the bitcode of the files in `modules`.

use std::process::Command;

use warpway_llvm::{Context, Llvm, Module};
use warpway_typed::{Fixed, Shape, Ty, Types, Version};

fn parse(text: &str) -> Module {
    let sysroot = Command::new("rustc").args(["--print", "sysroot"]).output().unwrap().stdout;
    let path = Llvm::locate(|| Ok(String::from_utf8_lossy(&sysroot).trim().into())).unwrap();
    Context::new(Llvm::load(&path).unwrap()).parse("test", text.as_bytes()).unwrap()
}

fn show(types: &Types<'_>, ty: Ty) -> String {
    let all = |parts: &[Ty]| parts.iter().map(|&it| show(types, it)).collect::<Vec<_>>().join(", ");
    match types.shape(ty) {
        Shape::Leaf(ty) => ty.to_string(),
        Shape::Struct(ty) => format!("%{}", ty.struct_form().unwrap().name.unwrap()),
        Shape::Opaque(name) => format!("%{name}"),
        Shape::Pointer { pointee, .. } => format!("{}*", all(&[pointee])),
        Shape::Array(length, element) => format!("[{length} x {}]", all(&[element])),
        Shape::Vector(length, element) => format!("<{length} x {}>", all(&[element])),
        Shape::Record { fields, .. } => format!("{{{}}}", all(&fields)),
        Shape::Function { result, parameters, .. } => {
            format!("{}({})", all(&[result]), all(&parameters))
        }
    }
}

fn signature<'m>(module: &'m Module, fixed: &Fixed<'m>, name: &str) -> String {
    let types = Types::recover(module, fixed);
    show(&types, types.pointee(types.of(module.function(name).unwrap())).unwrap())
}

#[test]
fn the_caller_outranks_uses_and_names() {
    let module = parse(
        "define ptr @_Z3getPf(ptr %from) {
          store i16 0, ptr %from
          ret ptr %from
        }",
    );
    assert_eq!(signature(&module, &Fixed::default(), "_Z3getPf"), "float*(float*)");
    let (function, mut fixed) = (module.function("_Z3getPf").unwrap(), Fixed::default());
    fixed.pointee(function.parameters()[0], module.int(32).vector(3));
    assert_eq!(signature(&module, &fixed, "_Z3getPf"), "<3 x i32>*(<3 x i32>*)");
}

#[test]
fn a_function_that_takes_itself_keeps_its_other_types() {
    let module = parse(
        "define void @again(ptr %function, ptr %count) {
          store i64 0, ptr %count
          call void @again(ptr @again, ptr %count)
          ret void
        }",
    );
    assert!(signature(&module, &Fixed::default(), "again").ends_with(", i64*)"));
}

#[test]
fn a_long_chain_of_loads_gives_a_short_type() {
    let loads: String = (0..5000).map(|n| format!("%p{} = load ptr, ptr %p{n}\n", n + 1)).collect();
    let module = parse(&format!("define void @chase(ptr %p0) {{\n{loads}ret void\n}}"));
    assert!(signature(&module, &Fixed::default(), "chase").len() < 30);
}

#[test]
fn target_extension_types_are_kept() {
    let module = parse("declare void @take(target(\"spirv.Sampler\"))");
    assert_eq!(signature(&module, &Fixed::default(), "take"), "void(target(\"spirv.Sampler\"))");
}

#[test]
fn what_cannot_be_expressed_is_named() {
    let cases = [
        ("call void @f() [ \"deopt\"(i32 1) ]", "the operand bundle `deopt`"),
        ("%order = call i8 @llvm.scmp.i8.i32(i32 1, i32 2)", "the intrinsic `llvm.scmp`"),
        ("%old = atomicrmw uinc_wrap ptr null, i32 1 monotonic, align 4", "this atomic operation"),
        ("%slot = alloca i8, align 1, addrspace(5)", "a stack slot outside"),
        ("%slot = alloca <vscale x 2 x i8>, align 2", "the type `<vscale x 2 x i8>`"),
        ("call void no_cfi @f()", "the constant `ptr no_cfi @f`"),
        ("call void @f(ptr inalloca(i8) null)", "the attribute `inalloca`"),
        ("call preserve_nonecc void @f()", "calling convention 21"),
    ];
    for (instruction, what) in cases {
        let module = parse(&format!("define void @f() {{\n{instruction}\nret void\n}}"));
        let error = warpway_typed::write(&module, Version::V15, &Fixed::default()).unwrap_err();
        let error = error.to_string();
        assert!(error.starts_with(&format!("LLVM 15 cannot express {what}")), "{error}");
        assert!(error.ends_with(&format!(", in `f`:\n    {instruction}")), "{error}");
    }
}
