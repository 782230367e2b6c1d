//! The C functions that we call, resolved once from the loaded library.
//!
//! Only functions that LLVM 21 and 22 both have, with the same meaning, are listed.

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::OnceLock;

/// Any of LLVM's opaque handles.
pub(crate) type Ref = *mut c_void;
pub(crate) type DiagnosticHandler = extern "C" fn(Ref, *mut c_void);
type FatalHandler = extern "C" fn(*const c_char);

pub(crate) static API: OnceLock<Api> = OnceLock::new();

/// Calls a function of the C API.
///
/// The caller passes handles that are live and of one module (see `liveness.rs`), and of the kinds
/// and types that the function assumes, which the caller has asserted.
macro_rules! llvm {
    ($table:ident . $name:ident($($argument:expr),* $(,)?)) => {{
        let function = $table.$name;
        $crate::sys::note(const { $crate::sys::edits(stringify!($name)) });
        // SAFETY: the signature is the header's, and the handles are as described above.
        unsafe { function($($argument),*) }
    }};
    ($name:ident($($argument:expr),* $(,)?)) => {{
        let function = $crate::sys::API.get().expect("handles come from a loaded LLVM").$name;
        $crate::sys::note(const { $crate::sys::edits(stringify!($name)) });
        // SAFETY: the signature is the header's, and the handles are as described above.
        unsafe { function($($argument),*) }
    }};
}
pub(crate) use llvm;

thread_local! {
    /// Counts the calls that may have made a module invalid, so that one that has been verified
    /// since need not be again. Handles stay on their thread.
    pub(crate) static EDITS: Cell<u64> = const { Cell::new(0) };
}

#[inline]
pub(crate) fn note(is_edit: bool) {
    if is_edit {
        EDITS.set(EDITS.get() + 1);
    }
}

/// Whether the function called `name` may change a module. One that is not known to be harmless may.
pub(crate) const fn edits(name: &str) -> bool {
    const HARMLESS: [&str; 17] = [
        "Get", "Is", "Count", "Has", "Print", "Dispose", "Create", "Const", "Type", "ABI", "Store",
        "Offset", "Pass", "DI", "Verify", "Int", "Pointer",
    ];
    let (name, mut index) = (name.as_bytes().split_at("LLVM".len()).1, 0);
    while index < HARMLESS.len() {
        let (start, mut at) = (HARMLESS[index].as_bytes(), 0);
        while at < start.len() && at < name.len() && start[at] == name[at] {
            at += 1;
        }
        if at == start.len() {
            return false;
        }
        index += 1;
    }
    true
}

pub(crate) const NO_NAME: *const c_char = c"".as_ptr();

/// `text` for C. A NUL, which no LLVM name or option holds, becomes a visible escape.
pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\00")).expect("no NUL is left")
}

/// Views `length` bytes that LLVM owns and keeps for as long as the caller chooses `'a`.
pub(crate) fn bytes<'a>(start: *const c_char, length: usize) -> &'a [u8] {
    if start.is_null() {
        return &[];
    }
    // SAFETY: LLVM returned this pointer with this length, and callers copy before changing IR.
    unsafe { std::slice::from_raw_parts(start.cast(), length) }
}

/// Copies text that LLVM returns as a pointer, with its length through an argument.
pub(crate) fn counted<N: Default + TryInto<usize>>(
    get: impl FnOnce(&mut N) -> *const c_char,
) -> String {
    let mut length = N::default();
    let start = get(&mut length);
    String::from_utf8_lossy(bytes(start, length.try_into().unwrap_or(0))).into_owned()
}

/// Copies a C string that LLVM keeps.
pub(crate) fn borrowed(text: *const c_char) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: LLVM's strings end in NUL.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

/// Copies and frees a C string that LLVM handed over.
pub(crate) fn owned(text: *mut c_char) -> String {
    let copy = borrowed(text);
    llvm!(LLVMDisposeMessage(text));
    copy
}

/// The text of an `LLVMErrorRef`, which is freed. Null is success.
pub(crate) fn error_text(error: Ref) -> Option<String> {
    let message = (!error.is_null()).then(|| llvm!(LLVMGetErrorMessage(error)))?;
    let text = borrowed(message);
    llvm!(LLVMDisposeErrorMessage(message));
    Some(text)
}

/// Copies and frees a memory buffer that LLVM handed over.
pub(crate) fn take_buffer(buffer: Ref) -> Vec<u8> {
    let (start, size) = (llvm!(LLVMGetBufferStart(buffer)), llvm!(LLVMGetBufferSize(buffer)));
    let copy = bytes(start, size).to_vec();
    llvm!(LLVMDisposeMemoryBuffer(buffer));
    copy
}

macro_rules! api {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case, dead_code)]
        pub(crate) struct Api {
            $(pub(crate) $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        impl Api {
            #[allow(dead_code)]
            /// Looks up every function, or names the first that is missing.
            pub(crate) fn resolve(library: &'static libloading::Library) -> Result<Api, &'static str> {
                Ok(Api {$(
                    // SAFETY: the type is the header's, and the library is never unloaded.
                    $name: *unsafe { library.get(stringify!($name).as_bytes()) }
                        .map_err(|_| stringify!($name))?,
                )*})
            }
        }
    };
}
pub(crate) use api;

pub(crate) static LIBRARY: OnceLock<&'static libloading::Library> = OnceLock::new();

/// Declares `MORE`, a file's own table of functions, for `llvm!(MORE.LLVMName(..))`.
macro_rules! more {
    ($($table:tt)*) => {
        $crate::sys::api! { $($table)* }
        #[allow(dead_code)]
        static MORE: std::sync::LazyLock<Api> = std::sync::LazyLock::new(|| {
            let library = $crate::sys::LIBRARY.get().expect("handles come from a loaded LLVM");
            Api::resolve(library).expect("every supported LLVM has this function")
        });
    };
}
pub(crate) use more;

api! {
    LLVMGetVersion(*mut u32, *mut u32, *mut u32);
    LLVMDisposeMessage(*mut c_char);
    LLVMGetErrorMessage(Ref) -> *mut c_char;
    LLVMDisposeErrorMessage(*mut c_char);
    LLVMInstallFatalErrorHandler(FatalHandler);
    LLVMContextCreate() -> Ref;
    LLVMContextDispose(Ref);
    LLVMContextSetDiagnosticHandler(Ref, Option<DiagnosticHandler>, *mut c_void);
    LLVMContextGetDiagnosticHandler(Ref) -> Option<DiagnosticHandler>;
    LLVMContextGetDiagnosticContext(Ref) -> *mut c_void;
    LLVMParseCommandLineOptions(i32, *const *const c_char, *const c_char);
    LLVMOrcCreateNewThreadSafeContextFromLLVMContext(Ref) -> Ref;
    LLVMOrcDisposeThreadSafeContext(Ref);
    LLVMOrcCreateNewThreadSafeModule(Ref, Ref) -> Ref;
    LLVMOrcCreateLLJIT(*mut Ref, Ref) -> Ref;
    LLVMOrcDisposeLLJIT(Ref) -> Ref;
    LLVMOrcLLJITGetExecutionSession(Ref) -> Ref;
    LLVMOrcExecutionSessionSetErrorReporter(Ref, extern "C" fn(*mut c_void, Ref), *mut c_void);
    LLVMOrcLLJITGetMainJITDylib(Ref) -> Ref;
    LLVMOrcLLJITAddLLVMIRModule(Ref, Ref, Ref) -> Ref;
    LLVMOrcLLJITLookup(Ref, *mut u64, *const c_char) -> Ref;
    LLVMGetModuleDebugMetadataVersion(Ref) -> u32;
    LLVMGetNamedMetadataNumOperands(Ref, *const c_char) -> u32;
    LLVMIsAValueAsMetadata(Ref) -> Ref;
    LLVMValueIsBasicBlock(Ref) -> i32;
    LLVMIntrinsicIsOverloaded(u32) -> i32;
    LLVMGetDiagInfoDescription(Ref) -> *mut c_char;
    LLVMGetDiagInfoSeverity(Ref) -> u32;
    LLVMCreateMemoryBufferWithMemoryRangeCopy(*const c_char, usize, *const c_char) -> Ref;
    LLVMDisposeMemoryBuffer(Ref);
    LLVMGetBufferStart(Ref) -> *const c_char;
    LLVMGetBufferSize(Ref) -> usize;
    LLVMModuleCreateWithNameInContext(*const c_char, Ref) -> Ref;
    LLVMDisposeModule(Ref);
    LLVMCloneModule(Ref) -> Ref;
    LLVMParseIRInContext(Ref, Ref, *mut Ref, *mut *mut c_char) -> i32;
    LLVMGetBitcodeModuleInContext2(Ref, Ref, *mut Ref) -> i32;
    LLVMWriteBitcodeToMemoryBuffer(Ref) -> Ref;
    LLVMPrintModuleToString(Ref) -> *mut c_char;
    LLVMVerifyModule(Ref, u32, *mut *mut c_char) -> i32;
    LLVMLinkModules2(Ref, Ref) -> i32;
    LLVMGetDataLayoutStr(Ref) -> *const c_char;
    LLVMSetDataLayout(Ref, *const c_char);
    LLVMGetTarget(Ref) -> *const c_char;
    LLVMSetTarget(Ref, *const c_char);
    LLVMSetModuleInlineAsm2(Ref, *const c_char, usize);
    LLVMSetSourceFileName(Ref, *const c_char, usize);
    LLVMSetModuleIdentifier(Ref, *const c_char, usize);
    LLVMStripModuleDebugInfo(Ref) -> i32;
    LLVMCreatePassBuilderOptions() -> Ref;
    LLVMDisposePassBuilderOptions(Ref);
    LLVMPassBuilderOptionsSetLoopVectorization(Ref, i32);
    LLVMPassBuilderOptionsSetSLPVectorization(Ref, i32);
    LLVMPassBuilderOptionsSetLoopInterleaving(Ref, i32);
    LLVMPassBuilderOptionsSetLoopUnrolling(Ref, i32);
    LLVMRunPasses(Ref, *const c_char, Ref, Ref) -> Ref;
    LLVMRunPassesOnFunction(Ref, *const c_char, Ref, Ref) -> Ref;
    LLVMGetIsDisjoint(Ref) -> i32;
    LLVMGetTargetFromTriple(*const c_char, *mut Ref, *mut *mut c_char) -> i32;
    LLVMCreateTargetMachine(Ref, *const c_char, *const c_char, *const c_char, u32, u32, u32) -> Ref;
    LLVMDisposeTargetMachine(Ref);
    LLVMCreateTargetDataLayout(Ref) -> Ref;
    LLVMCopyStringRepOfTargetData(Ref) -> *mut c_char;
    LLVMCreateTargetData(*const c_char) -> Ref;
    LLVMDisposeTargetData(Ref);
    LLVMTargetMachineEmitToMemoryBuffer(Ref, Ref, u32, *mut *mut c_char, *mut Ref) -> i32;
    LLVMSetTargetMachineAsmVerbosity(Ref, i32);
    LLVMABISizeOfType(Ref, Ref) -> u64;
    LLVMStoreSizeOfType(Ref, Ref) -> u64;
    LLVMABIAlignmentOfType(Ref, Ref) -> u32;
    LLVMOffsetOfElement(Ref, Ref, u32) -> u64;
    LLVMPointerSize(Ref) -> u32;
    LLVMByteOrder(Ref) -> u32;
    LLVMGetFirstFunction(Ref) -> Ref;
    LLVMGetNextFunction(Ref) -> Ref;
    LLVMGetFirstGlobal(Ref) -> Ref;
    LLVMGetNextGlobal(Ref) -> Ref;
    LLVMGetFirstGlobalAlias(Ref) -> Ref;
    LLVMGetNextGlobalAlias(Ref) -> Ref;
    LLVMGetNamedFunctionWithLength(Ref, *const c_char, usize) -> Ref;
    LLVMGetNamedGlobalWithLength(Ref, *const c_char, usize) -> Ref;
    LLVMAddFunction(Ref, *const c_char, Ref) -> Ref;
    LLVMAddGlobalInAddressSpace(Ref, Ref, *const c_char, u32) -> Ref;
    LLVMVoidTypeInContext(Ref) -> Ref;
    LLVMIntTypeInContext(Ref, u32) -> Ref;
    LLVMFloatTypeInContext(Ref) -> Ref;
    LLVMDoubleTypeInContext(Ref) -> Ref;
    LLVMPointerTypeInContext(Ref, u32) -> Ref;
    LLVMArrayType2(Ref, u64) -> Ref;
    LLVMStructTypeInContext(Ref, *mut Ref, u32, i32) -> Ref;
    LLVMFunctionType(Ref, *mut Ref, u32, i32) -> Ref;
    LLVMGetTypeKind(Ref) -> u32;
    LLVMGetIntTypeWidth(Ref) -> u32;
    LLVMGetElementType(Ref) -> Ref;
    LLVMGetArrayLength2(Ref) -> u64;
    LLVMGetVectorSize(Ref) -> u32;
    LLVMCountStructElementTypes(Ref) -> u32;
    LLVMStructGetTypeAtIndex(Ref, u32) -> Ref;
    LLVMGetReturnType(Ref) -> Ref;
    LLVMCountParamTypes(Ref) -> u32;
    LLVMGetParamTypes(Ref, *mut Ref);
    LLVMIsFunctionVarArg(Ref) -> i32;
    LLVMGetPointerAddressSpace(Ref) -> u32;
    LLVMTypeIsSized(Ref) -> i32;
    LLVMPrintTypeToString(Ref) -> *mut c_char;
    LLVMTypeOf(Ref) -> Ref;
    LLVMGetValueKind(Ref) -> u32;
    LLVMGetValueName2(Ref, *mut usize) -> *const c_char;
    LLVMSetValueName2(Ref, *const c_char, usize);
    LLVMPrintValueToString(Ref) -> *mut c_char;
    LLVMReplaceAllUsesWith(Ref, Ref);
    LLVMGetFirstUse(Ref) -> Ref;
    LLVMGetNextUse(Ref) -> Ref;
    LLVMGetUser(Ref) -> Ref;
    LLVMGetNumOperands(Ref) -> i32;
    LLVMGetOperand(Ref, u32) -> Ref;
    LLVMSetOperand(Ref, u32, Ref);
    LLVMIsConstant(Ref) -> i32;
    LLVMConstInt(Ref, u64, i32) -> Ref;
    LLVMConstNull(Ref) -> Ref;
    LLVMGetPoison(Ref) -> Ref;
    LLVMIsNull(Ref) -> i32;
    LLVMConstIntGetZExtValue(Ref) -> u64;
    LLVMConstIntGetSExtValue(Ref) -> i64;
    LLVMConstStringInContext2(Ref, *const c_char, usize, i32) -> Ref;
    LLVMConstStructInContext(Ref, *mut Ref, u32, i32) -> Ref;
    LLVMConstIntToPtr(Ref, Ref) -> Ref;
    LLVMConstAddrSpaceCast(Ref, Ref) -> Ref;
    LLVMGetAggregateElement(Ref, u32) -> Ref;
    LLVMGetConstOpcode(Ref) -> u32;
    LLVMIsConstantString(Ref) -> i32;
    LLVMGetAsString(Ref, *mut usize) -> *const c_char;
    LLVMGetInlineAsmAsmString(Ref, *mut usize) -> *const c_char;
    LLVMGetInlineAsmConstraintString(Ref, *mut usize) -> *const c_char;
    LLVMIsDeclaration(Ref) -> i32;
    LLVMGetLinkage(Ref) -> u32;
    LLVMSetLinkage(Ref, u32);
    LLVMSetVisibility(Ref, u32);
    LLVMSetDLLStorageClass(Ref, u32);
    LLVMGetSection(Ref) -> *const c_char;
    LLVMSetSection(Ref, *const c_char);
    LLVMSetComdat(Ref, Ref);
    LLVMGetUnnamedAddress(Ref) -> u32;
    LLVMGlobalGetValueType(Ref) -> Ref;
    LLVMGetAlignment(Ref) -> u32;
    LLVMSetAlignment(Ref, u32);
    LLVMGetInitializer(Ref) -> Ref;
    LLVMSetInitializer(Ref, Ref);
    LLVMIsGlobalConstant(Ref) -> i32;
    LLVMSetGlobalConstant(Ref, i32);
    LLVMIsThreadLocal(Ref) -> i32;
    LLVMSetExternallyInitialized(Ref, i32);
    LLVMGlobalClearMetadata(Ref);
    LLVMCountParams(Ref) -> u32;
    LLVMGetParam(Ref, u32) -> Ref;
    LLVMGetParamParent(Ref) -> Ref;
    LLVMGetFunctionCallConv(Ref) -> u32;
    LLVMSetFunctionCallConv(Ref, u32);
    LLVMHasPersonalityFn(Ref) -> i32;
    LLVMSetPersonalityFn(Ref, Ref);
    LLVMGetFirstBasicBlock(Ref) -> Ref;
    LLVMGetNextBasicBlock(Ref) -> Ref;
    LLVMLookupIntrinsicID(*const c_char, usize) -> u32;
    LLVMGetIntrinsicDeclaration(Ref, u32, *mut Ref, usize) -> Ref;
    LLVMGetIntrinsicID(Ref) -> u32;
    LLVMGetEnumAttributeKindForName(*const c_char, usize) -> u32;
    LLVMCreateEnumAttribute(Ref, u32, u64) -> Ref;
    LLVMCreateConstantRangeAttribute(Ref, u32, u32, *const u64, *const u64) -> Ref;
    LLVMCreateTypeAttribute(Ref, u32, Ref) -> Ref;
    LLVMCreateStringAttribute(Ref, *const c_char, u32, *const c_char, u32) -> Ref;
    LLVMGetEnumAttributeValue(Ref) -> u64;
    LLVMGetTypeAttributeValue(Ref) -> Ref;
    LLVMGetStringAttributeKind(Ref, *mut u32) -> *const c_char;
    LLVMGetStringAttributeValue(Ref, *mut u32) -> *const c_char;
    LLVMIsStringAttribute(Ref) -> i32;
    LLVMAddAttributeAtIndex(Ref, u32, Ref);
    LLVMGetAttributeCountAtIndex(Ref, u32) -> u32;
    LLVMGetAttributesAtIndex(Ref, u32, *mut Ref);
    LLVMGetEnumAttributeAtIndex(Ref, u32, u32) -> Ref;
    LLVMGetStringAttributeAtIndex(Ref, u32, *const c_char, u32) -> Ref;
    LLVMRemoveEnumAttributeAtIndex(Ref, u32, u32);
    LLVMRemoveStringAttributeAtIndex(Ref, u32, *const c_char, u32);
    LLVMAddCallSiteAttribute(Ref, u32, Ref);
    LLVMGetCallSiteAttributeCount(Ref, u32) -> u32;
    LLVMGetCallSiteAttributes(Ref, u32, *mut Ref);
    LLVMGetCallSiteEnumAttribute(Ref, u32, u32) -> Ref;
    LLVMGetCallSiteStringAttribute(Ref, u32, *const c_char, u32) -> Ref;
    LLVMRemoveCallSiteEnumAttribute(Ref, u32, u32);
    LLVMRemoveCallSiteStringAttribute(Ref, u32, *const c_char, u32);
    LLVMAppendBasicBlockInContext(Ref, Ref, *const c_char) -> Ref;
    LLVMInsertBasicBlockInContext(Ref, Ref, *const c_char) -> Ref;
    LLVMAppendExistingBasicBlock(Ref, Ref);
    LLVMRemoveBasicBlockFromParent(Ref);
    LLVMDeleteFunction(Ref);
    LLVMGetBasicBlockParent(Ref) -> Ref;
    LLVMGetBasicBlockTerminator(Ref) -> Ref;
    LLVMGetFirstInstruction(Ref) -> Ref;
    LLVMGetNextInstruction(Ref) -> Ref;
    LLVMGetPreviousInstruction(Ref) -> Ref;
    LLVMBasicBlockAsValue(Ref) -> Ref;
    LLVMGetInstructionOpcode(Ref) -> u32;
    LLVMGetInstructionParent(Ref) -> Ref;
    LLVMInstructionRemoveFromParent(Ref);
    LLVMDeleteInstruction(Ref);
    LLVMGetNumArgOperands(Ref) -> u32;
    LLVMGetCalledValue(Ref) -> Ref;
    LLVMGetCalledFunctionType(Ref) -> Ref;
    LLVMGetInstructionCallConv(Ref) -> u32;
    LLVMSetInstructionCallConv(Ref, u32);
    LLVMSetTailCallKind(Ref, u32);
    LLVMGetNumSuccessors(Ref) -> u32;
    LLVMGetSuccessor(Ref, u32) -> Ref;
    LLVMSetSuccessor(Ref, u32, Ref);
    LLVMCountIncoming(Ref) -> u32;
    LLVMGetIncomingValue(Ref, u32) -> Ref;
    LLVMGetIncomingBlock(Ref, u32) -> Ref;
    LLVMAddIncoming(Ref, *mut Ref, *mut Ref, u32);
    LLVMAddCase(Ref, Ref, Ref);
    LLVMGetAllocatedType(Ref) -> Ref;
    LLVMGetGEPSourceElementType(Ref) -> Ref;
    LLVMGetOrdering(Ref) -> u32;
    LLVMSetOrdering(Ref, u32);
    LLVMGetCmpXchgSuccessOrdering(Ref) -> u32;
    LLVMGetCmpXchgFailureOrdering(Ref) -> u32;
    LLVMSetCmpXchgSuccessOrdering(Ref, u32);
    LLVMSetCmpXchgFailureOrdering(Ref, u32);
    LLVMGetAtomicRMWBinOp(Ref) -> u32;
    LLVMGetICmpPredicate(Ref) -> u32;
    LLVMGetFCmpPredicate(Ref) -> u32;
    LLVMGetNumMaskElements(Ref) -> u32;
    LLVMGetMaskValue(Ref, u32) -> i32;
    LLVMGetNumIndices(Ref) -> u32;
    LLVMGetIndices(Ref) -> *const u32;
    LLVMCanValueUseFastMathFlags(Ref) -> i32;
    LLVMGetFastMathFlags(Ref) -> u32;
    LLVMSetFastMathFlags(Ref, u32);
    LLVMSetVolatile(Ref, i32);
    LLVMGetSyncScopeID(Ref, *const c_char, usize) -> u32;
    LLVMSetAtomicSyncScopeID(Ref, u32);
    LLVMGetMDKindIDInContext(Ref, *const c_char, u32) -> u32;
    LLVMSetMetadata(Ref, u32, Ref);
    LLVMMDNodeInContext2(Ref, *mut Ref, usize) -> Ref;
    LLVMMDStringInContext2(Ref, *const c_char, usize) -> Ref;
    LLVMTemporaryMDNode(Ref, *mut Ref, usize) -> Ref;
    LLVMMetadataReplaceAllUsesWith(Ref, Ref);
    LLVMAddModuleFlag(Ref, u32, *const c_char, usize, Ref);
    LLVMVectorType(Ref, u32) -> Ref;
    LLVMBuildFCmp(Ref, u32, Ref, Ref, *const c_char) -> Ref;
    LLVMGetVolatile(Ref) -> i32;
    LLVMGetNumClauses(Ref) -> u32;
    LLVMGetClause(Ref, u32) -> Ref;
    LLVMCreateBuilderInContext(Ref) -> Ref;
    LLVMDisposeBuilder(Ref);
    LLVMPositionBuilderAtEnd(Ref, Ref);
    LLVMPositionBuilderBefore(Ref, Ref);
    LLVMGetCurrentDebugLocation2(Ref) -> Ref;
    LLVMInstructionClone(Ref) -> Ref;
    LLVMSetCurrentDebugLocation2(Ref, Ref);
    LLVMInsertIntoBuilderWithName(Ref, Ref, *const c_char);
    LLVMBuildRet(Ref, Ref) -> Ref;
    LLVMBuildRetVoid(Ref) -> Ref;
    LLVMBuildBr(Ref, Ref) -> Ref;
    LLVMBuildCondBr(Ref, Ref, Ref, Ref) -> Ref;
    LLVMBuildSwitch(Ref, Ref, Ref, u32) -> Ref;
    LLVMBuildUnreachable(Ref) -> Ref;
    LLVMBuildBinOp(Ref, u32, Ref, Ref, *const c_char) -> Ref;
    LLVMBuildCast(Ref, u32, Ref, Ref, *const c_char) -> Ref;
    LLVMBuildICmp(Ref, u32, Ref, Ref, *const c_char) -> Ref;
    LLVMBuildSelect(Ref, Ref, Ref, Ref, *const c_char) -> Ref;
    LLVMBuildPhi(Ref, Ref, *const c_char) -> Ref;
    LLVMBuildCall2(Ref, Ref, Ref, *mut Ref, u32, *const c_char) -> Ref;
    LLVMBuildAlloca(Ref, Ref, *const c_char) -> Ref;
    LLVMBuildLoad2(Ref, Ref, Ref, *const c_char) -> Ref;
    LLVMBuildStore(Ref, Ref, Ref) -> Ref;
    LLVMBuildGEP2(Ref, Ref, Ref, *mut Ref, u32, *const c_char) -> Ref;
    LLVMBuildExtractValue(Ref, Ref, u32, *const c_char) -> Ref;
    LLVMBuildInsertValue(Ref, Ref, Ref, u32, *const c_char) -> Ref;
    LLVMBuildExtractElement(Ref, Ref, Ref, *const c_char) -> Ref;
    LLVMBuildInsertElement(Ref, Ref, Ref, Ref, *const c_char) -> Ref;
    LLVMBuildShuffleVector(Ref, Ref, Ref, Ref, *const c_char) -> Ref;
    LLVMBuildFreeze(Ref, Ref, *const c_char) -> Ref;
    LLVMBuildMemCpy(Ref, Ref, u32, Ref, u32, Ref) -> Ref;
    LLVMReplaceMDNodeOperandWith(Ref, u32, Ref);
    LLVMBuildAtomicCmpXchg(Ref, Ref, Ref, Ref, u32, u32, i32) -> Ref;
    LLVMBuildAtomicRMW(Ref, u32, Ref, Ref, u32, i32) -> Ref;
    LLVMBuildFNeg(Ref, Ref, *const c_char) -> Ref;
    LLVMBuildFence(Ref, u32, i32, *const c_char) -> Ref;
    LLVMGetSubprogram(Ref) -> Ref;
    LLVMSetSubprogram(Ref, Ref);
    LLVMInstructionGetDebugLoc(Ref) -> Ref;
    LLVMInstructionSetDebugLoc(Ref, Ref);
    LLVMDILocationGetLine(Ref) -> u32;
    LLVMDILocationGetColumn(Ref) -> u32;
    LLVMDILocationGetScope(Ref) -> Ref;
    LLVMDILocationGetInlinedAt(Ref) -> Ref;
    LLVMDIScopeGetFile(Ref) -> Ref;
    LLVMDIFileGetFilename(Ref, *mut u32) -> *const c_char;
    LLVMDIFileGetDirectory(Ref, *mut u32) -> *const c_char;
    LLVMDIBuilderCreateDebugLocation(Ref, u32, u32, Ref, Ref) -> Ref;
    LLVMGetMetadataKind(Ref) -> u32;
    LLVMGetDINodeTag(Ref) -> u16;
    LLVMDITypeGetName(Ref, *mut usize) -> *const c_char;
    LLVMDITypeGetSizeInBits(Ref) -> u64;
    LLVMMetadataAsValue(Ref, Ref) -> Ref;
    LLVMValueAsMetadata(Ref) -> Ref;
    LLVMGetMDNodeNumOperands(Ref) -> u32;
    LLVMGetMDNodeOperands(Ref, *mut Ref);
    LLVMGetMDString(Ref, *mut u32) -> *const c_char;
}
