//! Machine code in this process, made by LLVM's ORC.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::c_void;
use std::ptr::{null_mut, with_exposed_provenance_mut};

use crate::sys::{Ref, c_string, error_text, llvm};
use crate::{Context, Error, Linkage, Llvm, Module, back_ends};

/// Modules that have become code for this processor, which lives as long as this does.
pub struct Jit {
    raw: Ref,
    context: Context,
    /// What ORC would otherwise print. It has the address.
    errors: Box<RefCell<Vec<String>>>,
    /// The size of each variable that a module exports and may write.
    variables: RefCell<HashMap<String, usize>>,
}

extern "C" fn collect(errors: *mut c_void, error: Ref) {
    // SAFETY: this is the address of `Jit::errors`, which outlives ORC's session.
    let errors = unsafe { &*errors.cast::<RefCell<Vec<String>>>() };
    errors.borrow_mut().extend(error_text(error));
}

impl Jit {
    /// A JIT with a fresh context. Its code can call what this process exports.
    pub fn new(llvm: &Llvm) -> Result<Jit, Error> {
        back_ends::initialize(std::env::consts::ARCH);
        let mut raw = null_mut();
        if let Some(why) = error_text(llvm!(LLVMOrcCreateLLJIT(&mut raw, null_mut()))) {
            return Err(Error::BackEnd(why));
        }
        let (errors, variables) = Default::default();
        let jit = Jit { raw, context: Context::thread_safe(llvm), errors, variables };
        let session = llvm!(LLVMOrcLLJITGetExecutionSession(raw));
        let errors = (&raw const *jit.errors).cast_mut().cast();
        llvm!(LLVMOrcExecutionSessionSetErrorReporter(session, collect, errors));
        Ok(jit)
    }

    /// The context of the modules that it takes.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Adds a module, which is compiled when an address in it is first asked for. Its constructors
    /// are not run.
    pub fn add(&self, module: Module) -> Result<(), Error> {
        assert_eq!(module.context().raw(), self.context.raw(), "the module is of another context");
        module.ensure_valid()?;
        let layout = module.layout();
        let mut exported = module.variables();
        exported.retain(|it| {
            matches!(it.linkage(), Linkage::External | Linkage::Weak)
                && !(it.is_declaration() || it.is_read_only() || it.is_thread_local())
                && it.section().is_empty()
        });
        let size = |it: &crate::Value<'_>| (it.name(), layout.size(it.content_type()) as usize);
        let sizes: Vec<_> = exported.iter().map(size).collect();
        let names: Vec<_> = module.symbols().iter().map(|it| it.name()).collect();
        let wrapper = self.context.orc().expect("the context is thread-safe");
        let module = llvm!(LLVMOrcCreateNewThreadSafeModule(module.into_valid_raw()?, wrapper));
        let library = llvm!(LLVMOrcLLJITGetMainJITDylib(self.raw));
        self.check(llvm!(LLVMOrcLLJITAddLLVMIRModule(self.raw, library, module)))?;
        // Of two weak definitions ORC keeps one, so a name that comes again has no known size.
        let mut variables = self.variables.borrow_mut();
        for name in names {
            let size = sizes.iter().find(|(known, _)| *known == name).map_or(0, |(_, size)| *size);
            variables.entry(name).and_modify(|known| *known = size.min(*known)).or_insert(size);
        }
        Ok(())
    }

    /// The address of a symbol.
    pub fn address(&self, name: &str) -> Result<usize, Error> {
        let (mut address, name) = (0, c_string(name));
        let error = llvm!(LLVMOrcLLJITLookup(self.raw, &mut address, name.as_ptr()));
        self.context.clock().sweep();
        self.check(error).map(|()| address as usize)
    }

    /// The bytes of a mutable variable that a module exports, which are then set to zero.
    #[doc(hidden)]
    pub fn take_variable(&self, name: &str) -> Option<Vec<u8>> {
        let size = self.variables.borrow().get(name).copied().filter(|&size| size > 0)?;
        let start = with_exposed_provenance_mut::<u8>(self.address(name).ok()?);
        // SAFETY: ORC has made the variable, writable and of this size. Whoever runs its code on
        // another thread meanwhile has used `unsafe` to do so.
        let bytes = unsafe { std::slice::from_raw_parts_mut(start, size) };
        let copy = bytes.to_vec();
        bytes.fill(0);
        Some(copy)
    }

    fn check(&self, error: Ref) -> Result<(), Error> {
        let mut all = self.errors.take();
        all.extend(error_text(error));
        self.context.check(false, Error::BackEnd)?;
        if all.is_empty() { Ok(()) } else { Err(Error::BackEnd(all.join("\n"))) }
    }
}

impl Drop for Jit {
    fn drop(&mut self) {
        error_text(llvm!(LLVMOrcDisposeLLJIT(self.raw)));
    }
}
