//! What is undefined in the C API is a panic or an error here, and leaves the module usable.

mod support;

use std::panic::{AssertUnwindSafe, catch_unwind};

use support::llvm;
use warpway_llvm::{
    Attribute, Builder, Context, Error, Module, Opcode, Ordering, Place, Predicate, Value,
};

const TEXT: &str = "
    @a = global i32 0
    @b = global i32 0
    @pair = global { ptr, i32 } { ptr @a, i32 1 }
    @plain = internal global { i32, i32 } { i32 1, i32 2 }
    define i32 @f(i32 %x, float %y, ptr %p) {
      %sum = add i32 %x, 1
      ret i32 %sum
    }";

fn parse(context: &Context) -> Module {
    context.parse("test", TEXT.as_bytes()).unwrap()
}

#[track_caller]
fn panics<T>(expected: &str, misuse: impl FnOnce() -> T) {
    let panic = catch_unwind(AssertUnwindSafe(misuse)).err().expect("it panics");
    let text = panic.downcast_ref::<String>().map(|it| &**it).or(panic.downcast_ref().copied());
    assert!(text.unwrap().contains(expected), "{text:?}");
}

fn parts(module: &Module) -> [Value<'_>; 5] {
    let function = module.function("f").unwrap();
    [vec![function, function.instructions()[0]], function.parameters()].concat().try_into().unwrap()
}

#[test]
fn operands_of_the_wrong_type() {
    let module = parse(&Context::new(llvm()));
    let [function, sum, int, float, pointer] = parts(&module);
    let (builder, block, before) = (Builder::before(sum), sum.block(), module.to_text());
    panics("one type", || builder.binary(Opcode::Add, int, float));
    panics("does not fit", || builder.binary(Opcode::FAdd, int, int));
    panics("does not fit", || builder.compare(Predicate::Eq, float, float));
    panics("does not make", || builder.cast(Opcode::Trunc, int, module.int(64)));
    panics("does not make", || builder.cast(Opcode::BitCast, pointer, module.int(64)));
    panics("does not fit", || builder.branch(int, block, block));
    panics("does not fit", || builder.select(int, int, int));
    panics("does not fit", || builder.load(module.int(8), int, 1));
    panics("has no size", || builder.alloca(module.void(), 1));
    panics("does not fit", || builder.element(module.int(8), pointer, float));
    panics("does not fit", || builder.extract(int, 0));
    panics("no argument 1", || builder.call(function, &[int, int, pointer]));
    panics("no fence", || builder.fence(Ordering::Relaxed));
    panics("is none of", || sum.callee());
    panics("is not known", || module.intrinsic("llvm.memcpy", &[module.ptr()]));
    panics("is not known", || module.intrinsic("llvm.masked.load", &[int.ty(), module.ptr()]));
    panics("no attribute", || {
        function.add_attribute(Place::Parameter(2), Attribute::Flag("byval"))
    });
    panics("no integer", || module.int(0));
    panics("no array", || module.void().array(2));
    panics("does not track", || module.i32(1).replace_uses(int));
    panics("cannot hold", || module.variable("a").unwrap().replace_uses(pointer));
    assert_eq!(module.to_text(), before);
}

#[test]
fn handles_of_another_module_or_context() {
    let context = Context::new(llvm());
    let (mut module, sibling, stranger) =
        (parse(&context), parse(&context), parse(&Context::new(llvm())));
    let [function, sum, int, ..] = parts(&module);
    let builder = Builder::before(sum);
    panics("another module", || builder.binary(Opcode::Add, int, parts(&sibling)[2]));
    panics("another module", || sum.set_operand(1, stranger.i32(1)));
    panics("another module", || builder.jump(parts(&sibling)[1].block()));
    panics("another module", || builder.take(parts(&sibling)[1]));
    panics("another module", || {
        module.variable("a").unwrap().replace_uses(sibling.variable("b").unwrap())
    });
    panics("another context", || builder.alloca(stranger.int(8), 1));
    panics("another context", || module.struct_of(&[stranger.int(8)]));
    panics("another context", || {
        function.copy_attributes(Place::Function, parts(&stranger)[0], Place::Function)
    });
    drop(builder);
    panics("share a context", || module.link(stranger));
    module.verify().unwrap();
}

#[test]
fn handles_to_what_llvm_may_have_freed() {
    let context = Context::new(llvm());
    let (module, mut sibling) = (parse(&context), parse(&context));
    let variable = |name| module.variable(name).unwrap();
    let pair = variable("pair").initializer().unwrap();
    variable("a").replace_uses(variable("b"));
    panics("was fetched before", || pair.ty());
    assert_eq!(variable("pair").initializer().unwrap().operand(0), variable("b"));

    // The modules share this constant, and dropping the sibling's variable frees it.
    let plain = variable("plain").initializer().unwrap();
    variable("plain").set_initializer(Some(plain.ty().zero()));
    sibling.run_passes("globaldce", None).unwrap();
    panics("was fetched before", || plain.to_string());

    let [function, sum, int, ..] = parts(&module);
    let (before, at_end, block) = (Builder::before(sum), Builder::at_end(sum.block()), sum.block());
    sum.erase();
    panics("was erased", || before.freeze(int));
    panics("was erased", || at_end.freeze(sum));
    function.delete_body();
    panics("was erased", || at_end.freeze(int));
    panics("was erased", || block.insert_before("other"));
    module.verify().unwrap();
}

#[test]
fn a_constant_that_modules_share_has_only_this_module_s_users() {
    let text = "
        @own = global i8 0
        @table = global { ptr, ptr } { ptr inttoptr (i64 8 to ptr), ptr @own }
        define ptr @f() {
          call void asm \"nop\", \"\"()
          ret ptr inttoptr (i64 8 to ptr)
        }";
    let context = Context::new(llvm());
    let [module, _sibling] = [(); 2].map(|()| context.parse("test", text.as_bytes()).unwrap());
    let [call, end] = module.instructions().try_into().unwrap();
    let table = module.variable("table").unwrap().initializer().unwrap();
    let users = end.operand(0).users();
    assert!(users.len() == 2 && users.contains(&end) && users.contains(&table), "{users:?}");
    assert_eq!(call.callee().users(), [call]);
    panics("does not track", || call.callee().replace_uses(module.ptr().zero()));
}

#[test]
fn operands_that_go_while_they_are_listed() {
    let module = parse(&Context::new(llvm()));
    let variable = |name| module.variable(name).unwrap();
    let mut members = variable("pair").initializer().unwrap().operands();
    variable("a").replace_uses(variable("b"));
    panics("was fetched before", || members.next());

    let mut initializer = variable("plain").operands();
    variable("plain").set_initializer(None);
    panics("no operand 0", || initializer.next());
}

#[test]
fn metadata_that_holds_a_replaced_value() {
    let text = "
        declare void @llvm.take(metadata, metadata)
        define void @f(i32 %x, i32 %y) {
          call void @llvm.take(metadata i32 %x, metadata !DIArgList(i32 %x))
          ret void
        }";
    let module = Context::new(llvm()).parse("test", text.as_bytes()).unwrap();
    let [x, y] = module.function("f").unwrap().parameters().try_into().unwrap();
    let arguments = module.instructions()[0].arguments();
    let held: Vec<_> = arguments.iter().map(|it| it.as_metadata().unwrap()).collect();
    x.replace_uses(y);
    for (argument, metadata) in arguments.into_iter().zip(held) {
        panics("was fetched before", || argument.kind());
        panics("was fetched before", || metadata.kind());
    }
}

#[test]
fn line_tables_of_the_wrong_kind() {
    let text = "
        define void @f() {
          fence acquire, !dbg !0
          ret void, !dbg !1
        }
        !0 = !{}
        !1 = !DILocation(line: 3, scope: !0, inlinedAt: !0)";
    let module = match Context::new(llvm()).parse("test", text.as_bytes()) {
        // From 23 on, LLVM's own reader refuses the first, and leaves the second to us.
        Err(Error::Read(why)) if why.contains("invalid !dbg metadata") => {
            Context::new(llvm()).parse("test", text.replace("!dbg !0", "!dbg !1").as_bytes())
        }
        read => read,
    };
    for instruction in module.unwrap().instructions() {
        let frames = instruction.frames();
        assert!(frames.len() == 1 && frames[0].location.is_none(), "{frames:?}");
        panics("cannot be empty", || instruction.set_tag("dbg", true));
    }
}

#[test]
fn llvm_gets_no_invalid_module() {
    let context = Context::new(llvm());
    let mut module = parse(&context);
    module.verify().unwrap();
    let [function, sum, ..] = parts(&module);
    let other = module.add_function("g", module.void().function(&[]));
    Builder::at_end(other.add_block("start")).jump(sum.block());
    function.delete_body();
    panics("cannot copy", || module.clone());
    panics("cannot write", || module.to_bitcode());
    assert!(matches!(module.run_passes("globaldce", None), Err(Error::Invalid(_))));
    assert!(matches!(parse(&context).link(module), Err(Error::Invalid(_))));

    let mut lazy = context.parse_lazily(&parse(&context).to_bitcode()).unwrap();
    assert!(matches!(lazy.run_passes("default<O2>", None), Err(Error::Invalid(_))));
}
