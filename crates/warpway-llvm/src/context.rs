//! A context, which reads modules and collects what LLVM reports about them.
//!
//! Without a diagnostic handler LLVM prints an error and calls `exit(1)`. There is one way to make
//! a [`Context`], whoever made LLVM's own, and it installs one.

use std::cell::RefCell;
use std::ffi::c_void;
use std::ptr::null_mut;
use std::rc::Rc;

use crate::liveness::Clock;
use crate::sys::{DiagnosticHandler, NO_NAME, Ref, c_string, llvm, owned};
use crate::{Error, Llvm, Module, producer, versions};

/// The owner of types and constants. Modules can be linked only within one context.
#[derive(Clone)]
pub struct Context(Rc<Inner>);

struct Inner {
    raw: Ref,
    version: [u32; 3],
    owner: Owner,
    errors: RefCell<Vec<String>>,
    warnings: RefCell<Vec<String>>,
    clock: Clock,
}

/// Who frees LLVM's context.
enum Owner {
    Us,
    /// ORC's thread-safe wrapper.
    Orc(Ref),
    /// The caller, with the handler that it had installed.
    Caller(Option<DiagnosticHandler>, *mut c_void),
}

extern "C" fn collect(diagnostic: Ref, inner: *mut c_void) {
    // SAFETY: this is the address of the `Inner` that installed us, and removes us when dropped.
    let inner = unsafe { &*inner.cast::<Inner>() };
    let list = match llvm!(LLVMGetDiagInfoSeverity(diagnostic)) {
        0 => &inner.errors,
        1 => &inner.warnings,
        _ => return,
    };
    let text = owned(llvm!(LLVMGetDiagInfoDescription(diagnostic)));
    list.borrow_mut().push(text.trim_end().into());
}

impl Context {
    /// A fresh context.
    pub fn new(llvm: &Llvm) -> Context {
        Context::around(llvm, llvm!(LLVMContextCreate()), Owner::Us)
    }

    /// A fresh context that ORC can share, as a [`Jit`](crate::Jit) needs.
    pub fn thread_safe(llvm: &Llvm) -> Context {
        let raw = llvm!(LLVMContextCreate());
        let wrapper = llvm!(LLVMOrcCreateNewThreadSafeContextFromLLVMContext(raw));
        Context::around(llvm, raw, Owner::Orc(wrapper))
    }

    /// Borrows an `LLVMContextRef`. It gets its own diagnostic handler back when the result, its
    /// clones and its modules have all been dropped.
    ///
    /// # Safety
    ///
    /// The context must come from the library that `llvm` loaded. Until it is given back, it must
    /// stay alive, keep our handler, and be used only on this thread; and nothing else may run
    /// passes or link in it while there is a [`Value`](crate::Value) of ours.
    pub unsafe fn adopt(llvm: &Llvm, raw: *mut c_void) -> Context {
        let handler = llvm!(LLVMContextGetDiagnosticHandler(raw));
        Context::around(
            llvm,
            raw,
            Owner::Caller(handler, llvm!(LLVMContextGetDiagnosticContext(raw))),
        )
    }

    fn around(llvm: &Llvm, raw: Ref, owner: Owner) -> Context {
        let (errors, warnings, clock) = Default::default();
        let inner = Rc::new(Inner { raw, version: llvm.version(), owner, errors, warnings, clock });
        let address = Rc::as_ptr(&inner).cast_mut().cast();
        llvm!(LLVMContextSetDiagnosticHandler(raw, Some(collect), address));
        Context(inner)
    }

    /// An empty module.
    pub fn module(&self, name: &str) -> Module {
        let name = c_string(name);
        Module::adopt(self, llvm!(LLVMModuleCreateWithNameInContext(name.as_ptr(), self.raw())))
    }

    /// Reads LLVM text or bitcode. `name` appears in error messages. The module is not verified.
    ///
    /// LLVM's reader trusts bitcode, and some corruptions of it end the process. Read what you did
    /// not make in another one.
    pub fn parse(&self, name: &str, content: &[u8]) -> Result<Module, Error> {
        producer::check(content, self.0.version)?;
        let (mut module, mut message) = (null_mut(), null_mut());
        let name = c_string(name);
        let (start, length) = (content.as_ptr().cast(), content.len());
        let buffer = llvm!(LLVMCreateMemoryBufferWithMemoryRangeCopy(start, length, name.as_ptr()));
        if llvm!(LLVMParseIRInContext(self.raw(), buffer, &mut module, &mut message)) != 0 {
            self.0.errors.take();
            return Err(Error::Read(owned(message).trim_end().to_owned()));
        }
        let mut module = Module::adopt(self, module);
        self.check(false, Error::Read)?;
        if let Some(value) = module.instructions().into_iter().find_map(versions::find_unknown) {
            let name = name.to_string_lossy();
            return Err(Error::Read(format!("{name}: {}", versions::unknown(value))));
        }
        module.drop_invalid_debug_info();
        Ok(module)
    }

    /// Reads bitcode without its function bodies, which linking reads as it needs them. All that
    /// the module is good for is to be linked into another.
    pub fn parse_lazily(&self, bitcode: &[u8]) -> Result<Module, Error> {
        producer::check(bitcode, self.0.version)?;
        let mut module = null_mut();
        let (start, length) = (bitcode.as_ptr().cast(), bitcode.len());
        let buffer = llvm!(LLVMCreateMemoryBufferWithMemoryRangeCopy(start, length, NO_NAME));
        let failed = llvm!(LLVMGetBitcodeModuleInContext2(self.raw(), buffer, &mut module)) != 0;
        let module = (!failed).then(|| Module::adopt(self, module).lazy());
        self.check(failed, Error::Read)?;
        Ok(module.expect("LLVM has not failed"))
    }

    /// The warnings that LLVM has given since this was last called.
    pub fn take_warnings(&self) -> Vec<String> {
        self.0.warnings.take()
    }

    pub(crate) fn warn(&self, warning: String) {
        self.0.warnings.borrow_mut().push(warning);
    }

    pub(crate) fn raw(&self) -> Ref {
        self.0.raw
    }

    pub(crate) fn clock(&self) -> &Clock {
        &self.0.clock
    }

    pub(crate) fn orc(&self) -> Option<Ref> {
        if let Owner::Orc(wrapper) = self.0.owner { Some(wrapper) } else { None }
    }

    /// Fails if the last call did, or if LLVM has reported an error since the last check.
    pub(crate) fn check(&self, failed: bool, kind: fn(String) -> Error) -> Result<(), Error> {
        let errors = self.0.errors.take();
        if errors.is_empty() && !failed {
            return Ok(());
        }
        Err(kind(errors.join("\n")))
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        match self.owner {
            Owner::Us => llvm!(LLVMContextDispose(self.raw)),
            Owner::Orc(wrapper) => llvm!(LLVMOrcDisposeThreadSafeContext(wrapper)),
            Owner::Caller(handler, data) => {
                llvm!(LLVMContextSetDiagnosticHandler(self.raw, handler, data));
            }
        }
    }
}
