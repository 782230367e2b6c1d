//! A module: its symbols, its text and bitcode, linking, and pass pipelines.

use std::cell::{Cell, RefCell};
use std::iter::successors;
use std::ptr::null_mut;

use crate::sys::{
    EDITS, NO_NAME, Ref, borrowed, c_string, counted, error_text, llvm, owned, take_buffer,
};
use crate::{Context, Error, Layout, Machine, Type, Value};

/// An LLVM module.
pub struct Module {
    pub(crate) raw: Ref,
    context: Context,
    /// Instructions and blocks that were erased, kept until no handle to them can exist.
    pub(crate) erased: RefCell<Vec<Ref>>,
    pub(crate) erased_blocks: RefCell<Vec<Ref>>,
    /// The count of edits when it was last known to be valid.
    valid_at: Cell<Option<u64>>,
    /// Whether the bodies of its functions have yet to be read.
    is_lazy: bool,
}

impl Module {
    pub(crate) fn adopt(context: &Context, raw: Ref) -> Module {
        let (erased, erased_blocks, valid_at) = Default::default();
        Module { raw, context: context.clone(), erased, erased_blocks, valid_at, is_lazy: false }
    }

    pub(crate) fn lazy(mut self) -> Module {
        self.is_lazy = true;
        self
    }

    /// The context that the module belongs to.
    pub fn context(&self) -> &Context {
        &self.context
    }

    pub(crate) fn value(&self, raw: Ref) -> Value<'_> {
        self.maybe_value(raw).expect("LLVM returned a value")
    }

    pub(crate) fn maybe_value(&self, raw: Ref) -> Option<Value<'_>> {
        let (born, wraps_value) = (!raw.is_null()).then(|| self.birth_of(raw))?;
        Some(Value { raw, module: self, born, wraps_value })
    }

    fn list(&self, first: Ref, next: impl Fn(Ref) -> Ref) -> Vec<Value<'_>> {
        successors(self.maybe_value(first), |last| self.maybe_value(next(last.raw))).collect()
    }

    /// Every function, declared or defined.
    pub fn functions(&self) -> Vec<Value<'_>> {
        self.list(llvm!(LLVMGetFirstFunction(self.raw)), |last| llvm!(LLVMGetNextFunction(last)))
    }

    /// Every function that has a body.
    pub fn definitions(&self) -> Vec<Value<'_>> {
        let mut functions = self.functions();
        functions.retain(|function| !function.is_declaration());
        functions
    }

    /// Every instruction of every function.
    pub fn instructions(&self) -> Vec<Value<'_>> {
        self.functions().into_iter().flat_map(Value::instructions).collect()
    }

    /// Every global variable.
    pub fn variables(&self) -> Vec<Value<'_>> {
        self.list(llvm!(LLVMGetFirstGlobal(self.raw)), |last| llvm!(LLVMGetNextGlobal(last)))
    }

    /// Every alias.
    pub fn aliases(&self) -> Vec<Value<'_>> {
        let first = llvm!(LLVMGetFirstGlobalAlias(self.raw));
        self.list(first, |last| llvm!(LLVMGetNextGlobalAlias(last)))
    }

    /// Every `ifunc`, with the function that resolves it.
    pub fn resolvers(&self) -> Vec<(Value<'_>, Value<'_>)> {
        let first = self.maybe_value(llvm!(LLVMGetFirstGlobalIFunc(self.raw)));
        successors(first, |last| self.maybe_value(llvm!(LLVMGetNextGlobalIFunc(last.raw))))
            .map(|it| (it, self.value(llvm!(LLVMGetGlobalIFuncResolver(it.raw)))))
            .collect()
    }

    /// Every function, variable and alias.
    pub fn symbols(&self) -> Vec<Value<'_>> {
        [self.functions(), self.variables(), self.aliases()].concat()
    }

    /// The function called `name`.
    pub fn function(&self, name: &str) -> Option<Value<'_>> {
        let (start, length) = (name.as_ptr().cast(), name.len());
        self.maybe_value(llvm!(LLVMGetNamedFunctionWithLength(self.raw, start, length)))
    }

    /// The global variable called `name`.
    pub fn variable(&self, name: &str) -> Option<Value<'_>> {
        let (start, length) = (name.as_ptr().cast(), name.len());
        self.maybe_value(llvm!(LLVMGetNamedGlobalWithLength(self.raw, start, length)))
    }

    /// Adds a function without a body. If `name` is taken, LLVM appends a number.
    pub fn add_function(&self, name: &str, ty: Type<'_>) -> Value<'_> {
        ty.expect_function();
        // An intrinsic gets its attributes, on which passes rely, only if it starts with its name.
        let name = c_string(name);
        self.value(llvm!(LLVMAddFunction(self.raw, name.as_ptr(), self.own_type(ty))))
    }

    /// The function called `name`, declared with type `ty` if there is none.
    pub fn declare(&self, name: &str, ty: Type<'_>) -> Value<'_> {
        self.function(name).unwrap_or_else(|| self.add_function(name, ty))
    }

    /// Adds a global variable without an initialiser.
    pub fn add_variable(&self, name: &str, ty: Type<'_>, address_space: u32) -> Value<'_> {
        assert!(ty.is_member() && address_space < 1 << 24, "no variable holds {ty}");
        let raw =
            llvm!(LLVMAddGlobalInAddressSpace(self.raw, self.own_type(ty), NO_NAME, address_space));
        self.value(raw).set_name(name);
        self.value(raw)
    }

    /// The target triple, which may be empty.
    pub fn triple(&self) -> String {
        borrowed(llvm!(LLVMGetTarget(self.raw)))
    }

    /// The data layout's description, which may be empty.
    pub fn layout_text(&self) -> String {
        borrowed(llvm!(LLVMGetDataLayoutStr(self.raw)))
    }

    /// Sizes and offsets under the module's data layout.
    pub fn layout(&self) -> Layout {
        Layout::parse(&self.layout_text())
    }

    /// Gives the module the triple and data layout of `machine`, changing nothing else.
    pub fn retarget(&self, machine: &Machine) {
        let (triple, layout) = (c_string(machine.triple()), c_string(machine.layout_text()));
        llvm!(LLVMSetTarget(self.raw, triple.as_ptr()));
        llvm!(LLVMSetDataLayout(self.raw, layout.as_ptr()));
    }

    /// Takes the data layout of another module, which LLVM has already found valid.
    pub fn copy_layout(&self, other: &Module) {
        let layout = llvm!(LLVMGetModuleDataLayout(other.raw));
        llvm!(LLVMSetModuleDataLayout(self.raw, layout));
    }

    /// Gives the module a triple and a data layout for which LLVM need have no back end.
    #[doc(hidden)]
    pub fn set_target(&self, triple: &str, layout: &str) -> Result<(), Error> {
        // Only LLVM's reader reports an invalid layout without aborting.
        let text = format!("target datalayout = {layout:?}");
        self.copy_layout(&self.context.parse("layout", text.as_bytes())?);
        llvm!(LLVMSetTarget(self.raw, c_string(triple).as_ptr()));
        Ok(())
    }

    /// Takes the alignment of `i128` out of the data layout, which leaves it that of `i64`. LLVM's
    /// reader adds it to modules that were made without.
    #[doc(hidden)]
    pub fn forget_wide_alignment(&self) {
        let layout = self.layout_text();
        let kept: Vec<_> = layout.split('-').filter(|part| !part.starts_with("i128:")).collect();
        let layout = c_string(&kept.join("-"));
        llvm!(LLVMSetDataLayout(self.raw, layout.as_ptr()));
    }

    /// Names the module and its source file.
    pub fn set_name(&self, name: &str) {
        llvm!(LLVMSetModuleIdentifier(self.raw, name.as_ptr().cast(), name.len()));
        llvm!(LLVMSetSourceFileName(self.raw, name.as_ptr().cast(), name.len()));
    }

    /// The name of the file that the module was compiled from.
    pub fn source_name(&self) -> String {
        counted(|length| llvm!(LLVMGetSourceFileName(self.raw, length)))
    }

    /// Adds a numeric module flag, which the module must not have yet.
    pub fn add_flag(&self, key: &str, value: u32) {
        const ERROR_ON_CONFLICT: u32 = 0;
        let value = llvm!(LLVMValueAsMetadata(self.i32(value).raw));
        llvm!(LLVMAddModuleFlag(
            self.raw,
            ERROR_ON_CONFLICT,
            key.as_ptr().cast(),
            key.len(),
            value
        ));
    }

    /// The assembly that stands outside every function.
    pub fn assembly(&self) -> String {
        counted(|length| llvm!(LLVMGetModuleInlineAsm(self.raw, length)))
    }

    /// Removes assembly that stands outside every function.
    pub fn clear_assembly(&self) {
        llvm!(LLVMSetModuleInlineAsm2(self.raw, NO_NAME, 0));
    }

    /// Removes all debug information.
    pub fn strip_debug_info(&mut self) {
        let was_valid = self.is_known_valid();
        llvm!(LLVMStripModuleDebugInfo(self.raw));
        self.context.clock().sweep();
        self.valid_at.set(was_valid.then(|| EDITS.get()));
    }

    /// Removes debug information that is of another version, or that alone makes the module invalid.
    pub(crate) fn drop_invalid_debug_info(&mut self) {
        const CURRENT: u32 = 3;
        let has_units =
            llvm!(LLVMGetNamedMetadataNumOperands(self.raw, c"llvm.dbg.cu".as_ptr())) > 0;
        let version = llvm!(LLVMGetModuleDebugMetadataVersion(self.raw));
        if (has_units || version != 0) && (version != CURRENT || self.verify().is_err()) {
            self.strip_debug_info();
            if has_units && self.verify().is_ok() {
                self.context.warn("the debug information is invalid, and was dropped".into());
            }
        }
    }

    /// Hands the module over to LLVM.
    pub(crate) fn into_valid_raw(mut self) -> Result<Ref, Error> {
        self.ready()?;
        Ok(std::mem::replace(&mut self.raw, null_mut()))
    }

    /// The module as LLVM text.
    pub fn to_text(&self) -> String {
        owned(llvm!(LLVMPrintModuleToString(self.raw)))
    }

    /// The module as bitcode.
    ///
    /// # Panics
    ///
    /// If it is not valid.
    pub fn to_bitcode(&self) -> Vec<u8> {
        self.ensure_valid().unwrap_or_else(|error| panic!("cannot write {error}"));
        take_buffer(llvm!(LLVMWriteBitcodeToMemoryBuffer(self.raw)))
    }

    /// Checks the module against LLVM's rules.
    pub fn verify(&self) -> Result<(), Error> {
        const RETURN_STATUS: u32 = 2;
        // LLVM's verifier follows the edges before it looks at them.
        if let Some(function) = self.functions().into_iter().find(|it| it.has_stray_edge()) {
            self.valid_at.set(None);
            let name = function.name();
            return Err(Error::Invalid(format!("`{name}` jumps to a block that it does not have")));
        }
        let mut message = null_mut();
        let failed = llvm!(LLVMVerifyModule(self.raw, RETURN_STATUS, &mut message)) != 0;
        let message = owned(message);
        self.valid_at.set((!failed).then(|| EDITS.get()));
        if failed { Err(Error::Invalid(message.trim_end().to_owned())) } else { Ok(()) }
    }

    fn is_known_valid(&self) -> bool {
        self.valid_at.get() == Some(EDITS.get())
    }

    /// All of LLVM but its verifier and its printer assumes a valid module, and may do anything
    /// with another. This verifies it, unless nothing has changed since it was found valid.
    #[doc(hidden)]
    pub fn ensure_valid(&self) -> Result<(), Error> {
        match (self.is_lazy, self.is_known_valid()) {
            (true, _) => {
                Err(Error::Invalid("a module that was read lazily can only be linked".into()))
            }
            (_, true) => Ok(()),
            _ => self.verify(),
        }
    }

    /// Prepares for LLVM to change the module, and to free constants.
    pub(crate) fn ready(&mut self) -> Result<(), Error> {
        self.ensure_valid()?;
        self.free_erased();
        self.context.clock().sweep();
        Ok(())
    }

    /// Reads the body of `symbol` now, if it is a function and the module was read lazily.
    #[doc(hidden)]
    pub fn read_body(&self, symbol: Value<'_>) {
        if self.is_lazy && symbol.is_function() && !symbol.is_declaration() {
            // The C API has no call for this, but a pass manager does it even if it has no passes.
            let manager = llvm!(LLVMCreateFunctionPassManagerForModule(self.raw));
            llvm!(LLVMRunFunctionPassManager(manager, self.own(symbol)));
            llvm!(LLVMDisposePassManager(manager));
        }
    }

    /// Moves `other` into this module. Its `linkonce_odr` definitions come only if they are used.
    pub fn link(&mut self, mut other: Module) -> Result<(), Error> {
        assert!(self.shares_context(&other), "linked modules share a context");
        // A lazy module has no code for the caller to have broken, unless the caller has added some.
        if !other.is_lazy {
            other.ready()?;
        } else if other.functions().into_iter().any(|function| !function.blocks().is_empty()) {
            other.verify()?;
        }
        self.ready()?;
        other.free_erased();
        let source = std::mem::replace(&mut other.raw, null_mut());
        let failed = llvm!(LLVMLinkModules2(self.raw, source)) != 0;
        self.context.check(failed, Error::Link)
    }

    /// Runs a pipeline, written as for `opt -passes`, with the cost model of `machine`.
    pub fn run_passes(&mut self, pipeline: &str, machine: Option<&Machine>) -> Result<(), Error> {
        self.run(None, pipeline, machine)
    }

    /// Runs a pipeline of function passes on the definitions that `chosen` accepts.
    pub fn run_passes_on(
        &mut self,
        chosen: impl Fn(Value<'_>) -> bool,
        pipeline: &str,
        machine: Option<&Machine>,
    ) -> Result<(), Error> {
        let functions = self.definitions().into_iter().filter(|&it| chosen(it)).map(|it| it.raw);
        self.run(Some(functions.collect()), pipeline, machine)
    }

    fn run(
        &mut self,
        functions: Option<Vec<Ref>>,
        pipeline: &str,
        machine: Option<&Machine>,
    ) -> Result<(), Error> {
        self.ready()?;
        let options = llvm!(LLVMCreatePassBuilderOptions());
        // The options for vectorising would do nothing: a pipeline such as `default<O3>` sets them by its level.
        let interleaves = machine.is_some_and(Machine::interleaves_loops);
        llvm!(LLVMPassBuilderOptionsSetLoopInterleaving(options, i32::from(interleaves)));
        llvm!(LLVMPassBuilderOptionsSetLoopUnrolling(options, i32::from(machine.is_some())));
        let (pipeline, machine) = (c_string(pipeline), machine.map_or(null_mut(), |it| it.raw));
        let error = match functions {
            None => error_text(llvm!(LLVMRunPasses(self.raw, pipeline.as_ptr(), machine, options))),
            Some(functions) => functions.into_iter().find_map(|function| {
                error_text(llvm!(LLVMRunPassesOnFunction(
                    function,
                    pipeline.as_ptr(),
                    machine,
                    options
                )))
            }),
        };
        llvm!(LLVMDisposePassBuilderOptions(options));
        self.valid_at.set(Some(EDITS.get()));
        self.context.check(false, Error::Passes)?;
        error.map_or(Ok(()), |why| Err(Error::Passes(why)))
    }
}

/// Panics if the module is not valid.
impl Clone for Module {
    fn clone(&self) -> Module {
        self.ensure_valid().unwrap_or_else(|error| panic!("cannot copy {error}"));
        let copy = Module::adopt(&self.context, llvm!(LLVMCloneModule(self.raw)));
        [self, &copy].iter().for_each(|module| module.valid_at.set(Some(EDITS.get())));
        copy
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        if !self.raw.is_null() {
            self.gather_erased();
            if !self.is_known_valid() {
                self.end_open_blocks();
            }
            llvm!(LLVMDisposeModule(self.raw));
        }
    }
}
