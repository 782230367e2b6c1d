//! A context, which reads modules and collects the errors that LLVM reports about them.

use std::cell::RefCell;
use std::ffi::c_void;
use std::ptr::null_mut;
use std::rc::Rc;

use crate::sys::{NO_NAME, Ref, c_string, llvm, owned};
use crate::{Error, Llvm, Module};

/// The owner of types and constants. Modules can be linked only within one context.
#[derive(Clone)]
pub struct Context(Rc<Inner>);

struct Inner {
    raw: Ref,
    errors: RefCell<Vec<String>>,
}

extern "C" fn collect(diagnostic: Ref, errors: *mut c_void) {
    const ERROR: u32 = 0;
    if llvm!(LLVMGetDiagInfoSeverity(diagnostic)) == ERROR {
        // SAFETY: this is the address of `Inner::errors`, which outlives the LLVM context.
        let errors = unsafe { &*errors.cast::<RefCell<Vec<String>>>() };
        errors.borrow_mut().push(owned(llvm!(LLVMGetDiagInfoDescription(diagnostic))));
    }
}

impl Context {
    /// A fresh context, whose errors come back as values.
    pub fn new(_: &Llvm) -> Context {
        let inner = Rc::new(Inner { raw: llvm!(LLVMContextCreate()), errors: RefCell::default() });
        let errors = (&raw const inner.errors).cast_mut().cast();
        llvm!(LLVMContextSetDiagnosticHandler(inner.raw, collect, errors));
        Context(inner)
    }

    /// An empty module.
    pub fn module(&self, name: &str) -> Module {
        let name = c_string(name);
        Module::adopt(self, llvm!(LLVMModuleCreateWithNameInContext(name.as_ptr(), self.raw())))
    }

    /// Reads LLVM text or bitcode. `name` appears in error messages.
    pub fn parse(&self, name: &str, content: &[u8]) -> Result<Module, Error> {
        let (mut module, mut message) = (null_mut(), null_mut());
        let name = c_string(name);
        let (start, length) = (content.as_ptr().cast(), content.len());
        let buffer = llvm!(LLVMCreateMemoryBufferWithMemoryRangeCopy(start, length, name.as_ptr()));
        if llvm!(LLVMParseIRInContext(self.raw(), buffer, &mut module, &mut message)) != 0 {
            self.take_errors();
            return Err(Error::Read(owned(message).trim_end().to_owned()));
        }
        let module = Module::adopt(self, module);
        self.check(false, Error::Read)?;
        Ok(module)
    }

    /// Reads bitcode without its function bodies, which linking reads as it needs them.
    pub fn parse_lazily(&self, bitcode: &[u8]) -> Result<Module, Error> {
        let mut module = null_mut();
        let (start, length) = (bitcode.as_ptr().cast(), bitcode.len());
        let buffer = llvm!(LLVMCreateMemoryBufferWithMemoryRangeCopy(start, length, NO_NAME));
        let failed = llvm!(LLVMGetBitcodeModuleInContext2(self.raw(), buffer, &mut module)) != 0;
        self.check(failed, Error::Read)?;
        Ok(Module::adopt(self, module))
    }

    pub(crate) fn raw(&self) -> Ref {
        self.0.raw
    }

    fn take_errors(&self) -> Vec<String> {
        self.0.errors.take()
    }

    /// Fails if the last call did, or if LLVM has reported an error since the last check.
    pub(crate) fn check(&self, failed: bool, kind: fn(String) -> Error) -> Result<(), Error> {
        let errors = self.take_errors();
        if errors.is_empty() && !failed {
            return Ok(());
        }
        Err(kind(errors.join("\n").trim_end().to_owned()))
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        llvm!(LLVMContextDispose(self.raw));
    }
}
