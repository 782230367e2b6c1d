//! The C functions that we call, resolved once from the loaded library.
//!
//! Only functions that every supported version has, with the same meaning, are listed.

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::OnceLock;

/// Any of LLVM's opaque handles.
pub(crate) type Ref = *mut c_void;
pub(crate) type DiagnosticHandler = extern "C" fn(Ref, *mut c_void);
type FatalHandler = extern "C" fn(*const c_char);

pub(crate) static API: OnceLock<Api> = OnceLock::new();
/// For the functions that only some builds of LLVM have.
pub(crate) static LIBRARY: OnceLock<&'static libloading::Library> = OnceLock::new();

/// Calls a function of the C API.
///
/// The caller passes handles that are live and of one module (see `liveness.rs`), and of the kinds
/// and types that the function assumes, which the caller has asserted.
macro_rules! llvm {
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
    const HARMLESS: [&str; 19] = [
        "ValueAs",
        "MetadataAs",
        "Get",
        "Is",
        "Count",
        "Has",
        "Print",
        "Dispose",
        "Create",
        "Const",
        "Type",
        "ABI",
        "Store",
        "Offset",
        "Pass",
        "DI",
        "Verify",
        "Int",
        "Pointer",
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
        #[allow(non_snake_case)]
        pub(crate) struct Api {
            $(pub(crate) $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        impl Api {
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

api! {
    LLVMABIAlignmentOfType(Ref, Ref) -> u32;
    LLVMABISizeOfType(Ref, Ref) -> u64;
    LLVMAddAttributeAtIndex(Ref, u32, Ref);
    LLVMAddCallSiteAttribute(Ref, u32, Ref);
    LLVMAddCase(Ref, Ref, Ref);
    LLVMAddFunction(Ref, *const c_char, Ref) -> Ref;
    LLVMAddGlobalInAddressSpace(Ref, Ref, *const c_char, u32) -> Ref;
    LLVMAddIncoming(Ref, *mut Ref, *mut Ref, u32);
    LLVMAddModuleFlag(Ref, u32, *const c_char, usize, Ref);
    LLVMAppendBasicBlockInContext(Ref, Ref, *const c_char) -> Ref;
    LLVMAppendExistingBasicBlock(Ref, Ref);
    LLVMArrayType2(Ref, u64) -> Ref;
    LLVMBasicBlockAsValue(Ref) -> Ref;
    LLVMBuildAlloca(Ref, Ref, *const c_char) -> Ref;
    LLVMBuildAtomicCmpXchg(Ref, Ref, Ref, Ref, u32, u32, i32) -> Ref;
    LLVMBuildAtomicRMW(Ref, u32, Ref, Ref, u32, i32) -> Ref;
    LLVMBuildBinOp(Ref, u32, Ref, Ref, *const c_char) -> Ref;
    LLVMBuildBr(Ref, Ref) -> Ref;
    LLVMBuildCall2(Ref, Ref, Ref, *mut Ref, u32, *const c_char) -> Ref;
    LLVMBuildCast(Ref, u32, Ref, Ref, *const c_char) -> Ref;
    LLVMBuildCondBr(Ref, Ref, Ref, Ref) -> Ref;
    LLVMBuildExtractElement(Ref, Ref, Ref, *const c_char) -> Ref;
    LLVMBuildExtractValue(Ref, Ref, u32, *const c_char) -> Ref;
    LLVMBuildFCmp(Ref, u32, Ref, Ref, *const c_char) -> Ref;
    LLVMBuildFNeg(Ref, Ref, *const c_char) -> Ref;
    LLVMBuildFence(Ref, u32, i32, *const c_char) -> Ref;
    LLVMBuildFreeze(Ref, Ref, *const c_char) -> Ref;
    LLVMBuildGEP2(Ref, Ref, Ref, *mut Ref, u32, *const c_char) -> Ref;
    LLVMBuildICmp(Ref, u32, Ref, Ref, *const c_char) -> Ref;
    LLVMBuildInsertElement(Ref, Ref, Ref, Ref, *const c_char) -> Ref;
    LLVMBuildInsertValue(Ref, Ref, Ref, u32, *const c_char) -> Ref;
    LLVMBuildLoad2(Ref, Ref, Ref, *const c_char) -> Ref;
    LLVMBuildMemCpy(Ref, Ref, u32, Ref, u32, Ref) -> Ref;
    LLVMBuildPhi(Ref, Ref, *const c_char) -> Ref;
    LLVMBuildRet(Ref, Ref) -> Ref;
    LLVMBuildRetVoid(Ref) -> Ref;
    LLVMBuildSelect(Ref, Ref, Ref, Ref, *const c_char) -> Ref;
    LLVMBuildShuffleVector(Ref, Ref, Ref, Ref, *const c_char) -> Ref;
    LLVMBuildStore(Ref, Ref, Ref) -> Ref;
    LLVMBuildSwitch(Ref, Ref, Ref, u32) -> Ref;
    LLVMBuildUnreachable(Ref) -> Ref;
    LLVMByteOrder(Ref) -> u32;
    LLVMCanValueUseFastMathFlags(Ref) -> i32;
    LLVMCloneModule(Ref) -> Ref;
    LLVMConstAddrSpaceCast(Ref, Ref) -> Ref;
    LLVMConstInt(Ref, u64, i32) -> Ref;
    LLVMConstIntGetSExtValue(Ref) -> i64;
    LLVMConstIntGetZExtValue(Ref) -> u64;
    LLVMConstIntToPtr(Ref, Ref) -> Ref;
    LLVMConstNull(Ref) -> Ref;
    LLVMConstStringInContext2(Ref, *const c_char, usize, i32) -> Ref;
    LLVMConstStructInContext(Ref, *mut Ref, u32, i32) -> Ref;
    LLVMContextCreate() -> Ref;
    LLVMContextDispose(Ref);
    LLVMContextGetDiagnosticContext(Ref) -> *mut c_void;
    LLVMContextGetDiagnosticHandler(Ref) -> Option<DiagnosticHandler>;
    LLVMContextSetDiagnosticHandler(Ref, Option<DiagnosticHandler>, *mut c_void);
    LLVMCopyStringRepOfTargetData(Ref) -> *mut c_char;
    LLVMCountIncoming(Ref) -> u32;
    LLVMCountParamTypes(Ref) -> u32;
    LLVMCountParams(Ref) -> u32;
    LLVMCountStructElementTypes(Ref) -> u32;
    LLVMCreateBuilderInContext(Ref) -> Ref;
    LLVMCreateConstantRangeAttribute(Ref, u32, u32, *const u64, *const u64) -> Ref;
    LLVMCreateEnumAttribute(Ref, u32, u64) -> Ref;
    LLVMCreateMemoryBufferWithMemoryRangeCopy(*const c_char, usize, *const c_char) -> Ref;
    LLVMCreatePassBuilderOptions() -> Ref;
    LLVMCreateStringAttribute(Ref, *const c_char, u32, *const c_char, u32) -> Ref;
    LLVMCreateTargetData(*const c_char) -> Ref;
    LLVMCreateTargetDataLayout(Ref) -> Ref;
    LLVMCreateTargetMachine(Ref, *const c_char, *const c_char, *const c_char, u32, u32, u32) -> Ref;
    LLVMCreateTypeAttribute(Ref, u32, Ref) -> Ref;
    LLVMDIBuilderCreateDebugLocation(Ref, u32, u32, Ref, Ref) -> Ref;
    LLVMDIFileGetDirectory(Ref, *mut u32) -> *const c_char;
    LLVMDIFileGetFilename(Ref, *mut u32) -> *const c_char;
    LLVMDILocationGetColumn(Ref) -> u32;
    LLVMDILocationGetInlinedAt(Ref) -> Ref;
    LLVMDILocationGetLine(Ref) -> u32;
    LLVMDILocationGetScope(Ref) -> Ref;
    LLVMDIScopeGetFile(Ref) -> Ref;
    LLVMDITypeGetAlignInBits(Ref) -> u32;
    LLVMDITypeGetName(Ref, *mut usize) -> *const c_char;
    LLVMDITypeGetOffsetInBits(Ref) -> u64;
    LLVMDITypeGetSizeInBits(Ref) -> u64;
    LLVMDeleteFunction(Ref);
    LLVMDeleteInstruction(Ref);
    LLVMDisposeBuilder(Ref);
    LLVMDisposeErrorMessage(*mut c_char);
    LLVMDisposeMemoryBuffer(Ref);
    LLVMDisposeMessage(*mut c_char);
    LLVMDisposeModule(Ref);
    LLVMDisposeOperandBundle(Ref);
    LLVMDisposePassBuilderOptions(Ref);
    LLVMDisposeTargetData(Ref);
    LLVMDisposeTargetMachine(Ref);
    LLVMDisposeValueMetadataEntries(Ref);
    LLVMDoubleTypeInContext(Ref) -> Ref;
    LLVMFloatTypeInContext(Ref) -> Ref;
    LLVMFunctionType(Ref, *mut Ref, u32, i32) -> Ref;
    LLVMGetAggregateElement(Ref, u32) -> Ref;
    LLVMGetAlignment(Ref) -> u32;
    LLVMGetAllocatedType(Ref) -> Ref;
    LLVMGetArrayLength2(Ref) -> u64;
    LLVMGetAsString(Ref, *mut usize) -> *const c_char;
    LLVMGetAtomicRMWBinOp(Ref) -> u32;
    LLVMGetAtomicSyncScopeID(Ref) -> u32;
    LLVMGetAttributeCountAtIndex(Ref, u32) -> u32;
    LLVMGetAttributesAtIndex(Ref, u32, *mut Ref);
    LLVMGetBasicBlockParent(Ref) -> Ref;
    LLVMGetBasicBlockTerminator(Ref) -> Ref;
    LLVMGetBitcodeModuleInContext2(Ref, Ref, *mut Ref) -> i32;
    LLVMGetBlockAddressBasicBlock(Ref) -> Ref;
    LLVMGetBlockAddressFunction(Ref) -> Ref;
    LLVMGetBufferSize(Ref) -> usize;
    LLVMGetBufferStart(Ref) -> *const c_char;
    LLVMGetCallSiteAttributeCount(Ref, u32) -> u32;
    LLVMGetCallSiteAttributes(Ref, u32, *mut Ref);
    LLVMGetCallSiteEnumAttribute(Ref, u32, u32) -> Ref;
    LLVMGetCallSiteStringAttribute(Ref, u32, *const c_char, u32) -> Ref;
    LLVMGetCalledFunctionType(Ref) -> Ref;
    LLVMGetCalledValue(Ref) -> Ref;
    LLVMGetClause(Ref, u32) -> Ref;
    LLVMGetCmpXchgFailureOrdering(Ref) -> u32;
    LLVMGetCmpXchgSuccessOrdering(Ref) -> u32;
    LLVMGetComdat(Ref) -> Ref;
    LLVMGetComdatSelectionKind(Ref) -> u32;
    LLVMGetConstOpcode(Ref) -> u32;
    LLVMGetCurrentDebugLocation2(Ref) -> Ref;
    LLVMGetDINodeTag(Ref) -> u16;
    LLVMGetDLLStorageClass(Ref) -> u32;
    LLVMGetDataLayoutStr(Ref) -> *const c_char;
    LLVMGetDiagInfoDescription(Ref) -> *mut c_char;
    LLVMGetDiagInfoSeverity(Ref) -> u32;
    LLVMGetElementType(Ref) -> Ref;
    LLVMGetEnumAttributeAtIndex(Ref, u32, u32) -> Ref;
    LLVMGetEnumAttributeKind(Ref) -> u32;
    LLVMGetEnumAttributeKindForName(*const c_char, usize) -> u32;
    LLVMGetEnumAttributeValue(Ref) -> u64;
    LLVMGetErrorMessage(Ref) -> *mut c_char;
    LLVMGetExact(Ref) -> i32;
    LLVMGetFCmpPredicate(Ref) -> u32;
    LLVMGetFastMathFlags(Ref) -> u32;
    LLVMGetFirstBasicBlock(Ref) -> Ref;
    LLVMGetFirstFunction(Ref) -> Ref;
    LLVMGetFirstGlobal(Ref) -> Ref;
    LLVMGetFirstGlobalAlias(Ref) -> Ref;
    LLVMGetFirstGlobalIFunc(Ref) -> Ref;
    LLVMGetFirstInstruction(Ref) -> Ref;
    LLVMGetFirstNamedMetadata(Ref) -> Ref;
    LLVMGetFirstUse(Ref) -> Ref;
    LLVMGetFunctionCallConv(Ref) -> u32;
    LLVMGetGC(Ref) -> *const c_char;
    LLVMGEPGetNoWrapFlags(Ref) -> u32;
    LLVMGetGEPSourceElementType(Ref) -> Ref;
    LLVMGetGlobalIFuncResolver(Ref) -> Ref;
    LLVMGetICmpPredicate(Ref) -> u32;
    LLVMGetIncomingBlock(Ref, u32) -> Ref;
    LLVMGetIncomingValue(Ref, u32) -> Ref;
    LLVMGetGlobalParent(Ref) -> Ref;
    LLVMGetIndices(Ref) -> *const u32;
    LLVMGetInitializer(Ref) -> Ref;
    LLVMGetInlineAsmAsmString(Ref, *mut usize) -> *const c_char;
    LLVMGetInlineAsmCanUnwind(Ref) -> i32;
    LLVMGetInlineAsmConstraintString(Ref, *mut usize) -> *const c_char;
    LLVMGetInlineAsmDialect(Ref) -> u32;
    LLVMGetInlineAsmFunctionType(Ref) -> Ref;
    LLVMGetInlineAsmHasSideEffects(Ref) -> i32;
    LLVMGetInlineAsmNeedsAlignedStack(Ref) -> i32;
    LLVMGetInstructionCallConv(Ref) -> u32;
    LLVMGetInstructionOpcode(Ref) -> u32;
    LLVMGetInstructionParent(Ref) -> Ref;
    LLVMGetIntTypeWidth(Ref) -> u32;
    LLVMGetIntrinsicDeclaration(Ref, u32, *mut Ref, usize) -> Ref;
    LLVMGetIntrinsicID(Ref) -> u32;
    LLVMGetIsDisjoint(Ref) -> i32;
    LLVMGetLinkage(Ref) -> u32;
    LLVMGetMDKindIDInContext(Ref, *const c_char, u32) -> u32;
    LLVMGetMDNodeNumOperands(Ref) -> u32;
    LLVMGetMDNodeOperands(Ref, *mut Ref);
    LLVMGetMDString(Ref, *mut u32) -> *const c_char;
    LLVMGetMaskValue(Ref, u32) -> i32;
    LLVMGetMetadataKind(Ref) -> u32;
    LLVMGetModuleDataLayout(Ref) -> Ref;
    LLVMGetModuleDebugMetadataVersion(Ref) -> u32;
    LLVMGetModuleInlineAsm(Ref, *mut usize) -> *const c_char;
    LLVMGetNSW(Ref) -> i32;
    LLVMGetNUW(Ref) -> i32;
    LLVMGetNamedFunctionWithLength(Ref, *const c_char, usize) -> Ref;
    LLVMGetNamedGlobalWithLength(Ref, *const c_char, usize) -> Ref;
    LLVMGetNamedMetadataName(Ref, *mut usize) -> *const c_char;
    LLVMGetNamedMetadataNumOperands(Ref, *const c_char) -> u32;
    LLVMGetNamedMetadataOperands(Ref, *const c_char, *mut Ref);
    LLVMGetNextBasicBlock(Ref) -> Ref;
    LLVMGetNextFunction(Ref) -> Ref;
    LLVMGetNextGlobal(Ref) -> Ref;
    LLVMGetNextGlobalAlias(Ref) -> Ref;
    LLVMGetNextGlobalIFunc(Ref) -> Ref;
    LLVMGetNextInstruction(Ref) -> Ref;
    LLVMGetNextNamedMetadata(Ref) -> Ref;
    LLVMGetNextUse(Ref) -> Ref;
    LLVMGetNumArgOperands(Ref) -> u32;
    LLVMGetNumClauses(Ref) -> u32;
    LLVMGetNumIndices(Ref) -> u32;
    LLVMGetNumMaskElements(Ref) -> u32;
    LLVMGetNumOperandBundles(Ref) -> u32;
    LLVMGetNumOperands(Ref) -> i32;
    LLVMGetNumSuccessors(Ref) -> u32;
    LLVMGetOperand(Ref, u32) -> Ref;
    LLVMGetOperandBundleAtIndex(Ref, u32) -> Ref;
    LLVMGetOperandBundleTag(Ref, *mut usize) -> *const c_char;
    LLVMGetOrdering(Ref) -> u32;
    LLVMGetParam(Ref, u32) -> Ref;
    LLVMGetParamParent(Ref) -> Ref;
    LLVMGetParamTypes(Ref, *mut Ref);
    LLVMGetPersonalityFn(Ref) -> Ref;
    LLVMGetPointerAddressSpace(Ref) -> u32;
    LLVMGetPoison(Ref) -> Ref;
    LLVMGetPrefixData(Ref) -> Ref;
    LLVMGetPreviousInstruction(Ref) -> Ref;
    LLVMGetPrologueData(Ref) -> Ref;
    LLVMGetReturnType(Ref) -> Ref;
    LLVMGetSection(Ref) -> *const c_char;
    LLVMGetSourceFileName(Ref, *mut usize) -> *const c_char;
    LLVMGetStringAttributeAtIndex(Ref, u32, *const c_char, u32) -> Ref;
    LLVMGetStringAttributeKind(Ref, *mut u32) -> *const c_char;
    LLVMGetStringAttributeValue(Ref, *mut u32) -> *const c_char;
    LLVMGetStructName(Ref) -> *const c_char;
    LLVMGetSubprogram(Ref) -> Ref;
    LLVMGetSuccessor(Ref, u32) -> Ref;
    LLVMGetSyncScopeID(Ref, *const c_char, usize) -> u32;
    LLVMGetTailCallKind(Ref) -> u32;
    LLVMGetTarget(Ref) -> *const c_char;
    LLVMGetTargetExtTypeIntParam(Ref, u32) -> u32;
    LLVMGetTargetExtTypeName(Ref) -> *const c_char;
    LLVMGetTargetExtTypeNumIntParams(Ref) -> u32;
    LLVMGetTargetExtTypeNumTypeParams(Ref) -> u32;
    LLVMGetTargetExtTypeTypeParam(Ref, u32) -> Ref;
    LLVMGetTargetFromTriple(*const c_char, *mut Ref, *mut *mut c_char) -> i32;
    LLVMGetThreadLocalMode(Ref) -> u32;
    LLVMGetTypeAttributeValue(Ref) -> Ref;
    LLVMGetTypeKind(Ref) -> u32;
    LLVMGetUnnamedAddress(Ref) -> u32;
    LLVMGetUser(Ref) -> Ref;
    LLVMGetValueKind(Ref) -> u32;
    LLVMGetValueName2(Ref, *mut usize) -> *const c_char;
    LLVMGetVectorSize(Ref) -> u32;
    LLVMGetVisibility(Ref) -> u32;
    LLVMGetVolatile(Ref) -> i32;
    LLVMGetWeak(Ref) -> i32;
    LLVMGlobalClearMetadata(Ref);
    LLVMGlobalCopyAllMetadata(Ref, *mut usize) -> Ref;
    LLVMGlobalGetValueType(Ref) -> Ref;
    LLVMGlobalSetMetadata(Ref, u32, Ref);
    LLVMHalfTypeInContext(Ref) -> Ref;
    LLVMHasPersonalityFn(Ref) -> i32;
    LLVMHasPrefixData(Ref) -> i32;
    LLVMHasPrologueData(Ref) -> i32;
    LLVMInsertBasicBlockInContext(Ref, Ref, *const c_char) -> Ref;
    LLVMInsertIntoBuilderWithName(Ref, Ref, *const c_char);
    LLVMInstallFatalErrorHandler(FatalHandler);
    LLVMInstructionClone(Ref) -> Ref;
    LLVMInstructionGetAllMetadataOtherThanDebugLoc(Ref, *mut usize) -> Ref;
    LLVMInstructionGetDebugLoc(Ref) -> Ref;
    LLVMInstructionRemoveFromParent(Ref);
    LLVMInstructionSetDebugLoc(Ref, Ref);
    LLVMIntTypeInContext(Ref, u32) -> Ref;
    LLVMIntrinsicIsOverloaded(u32) -> i32;
    LLVMIsCleanup(Ref) -> i32;
    LLVMIsConstant(Ref) -> i32;
    LLVMIsConstantString(Ref) -> i32;
    LLVMIsDeclaration(Ref) -> i32;
    LLVMIsEnumAttribute(Ref) -> i32;
    LLVMIsExternallyInitialized(Ref) -> i32;
    LLVMIsFunctionVarArg(Ref) -> i32;
    LLVMIsGlobalConstant(Ref) -> i32;
    LLVMIsInBounds(Ref) -> i32;
    LLVMIsLiteralStruct(Ref) -> i32;
    LLVMIsNull(Ref) -> i32;
    LLVMIsOpaqueStruct(Ref) -> i32;
    LLVMIsPackedStruct(Ref) -> i32;
    LLVMIsStringAttribute(Ref) -> i32;
    LLVMIsThreadLocal(Ref) -> i32;
    LLVMIsTypeAttribute(Ref) -> i32;
    LLVMCreateFunctionPassManagerForModule(Ref) -> Ref;
    LLVMRunFunctionPassManager(Ref, Ref) -> i32;
    LLVMDisposePassManager(Ref);
    LLVMLinkModules2(Ref, Ref) -> i32;
    LLVMLookupIntrinsicID(*const c_char, usize) -> u32;
    LLVMMDNodeInContext2(Ref, *mut Ref, usize) -> Ref;
    LLVMMDStringInContext2(Ref, *const c_char, usize) -> Ref;
    LLVMMetadataAsValue(Ref, Ref) -> Ref;
    LLVMMetadataReplaceAllUsesWith(Ref, Ref);
    LLVMModuleCreateWithNameInContext(*const c_char, Ref) -> Ref;
    LLVMOffsetOfElement(Ref, Ref, u32) -> u64;
    LLVMOrcCreateLLJIT(*mut Ref, Ref) -> Ref;
    LLVMOrcCreateNewThreadSafeContextFromLLVMContext(Ref) -> Ref;
    LLVMOrcCreateNewThreadSafeModule(Ref, Ref) -> Ref;
    LLVMOrcDisposeLLJIT(Ref) -> Ref;
    LLVMOrcDisposeThreadSafeContext(Ref);
    LLVMOrcExecutionSessionSetErrorReporter(Ref, extern "C" fn(*mut c_void, Ref), *mut c_void);
    LLVMOrcLLJITAddLLVMIRModule(Ref, Ref, Ref) -> Ref;
    LLVMOrcLLJITGetExecutionSession(Ref) -> Ref;
    LLVMOrcLLJITGetMainJITDylib(Ref) -> Ref;
    LLVMOrcLLJITLookup(Ref, *mut u64, *const c_char) -> Ref;
    LLVMParseCommandLineOptions(i32, *const *const c_char, *const c_char);
    LLVMParseIRInContext(Ref, Ref, *mut Ref, *mut *mut c_char) -> i32;
    LLVMPassBuilderOptionsSetLoopInterleaving(Ref, i32);
    LLVMPassBuilderOptionsSetLoopUnrolling(Ref, i32);
    LLVMPointerSize(Ref) -> u32;
    LLVMPointerTypeInContext(Ref, u32) -> Ref;
    LLVMPositionBuilderAtEnd(Ref, Ref);
    LLVMPositionBuilderBefore(Ref, Ref);
    LLVMPrintModuleToString(Ref) -> *mut c_char;
    LLVMPrintTypeToString(Ref) -> *mut c_char;
    LLVMPrintValueToString(Ref) -> *mut c_char;
    LLVMRemoveBasicBlockFromParent(Ref);
    LLVMRemoveCallSiteEnumAttribute(Ref, u32, u32);
    LLVMRemoveCallSiteStringAttribute(Ref, u32, *const c_char, u32);
    LLVMRemoveEnumAttributeAtIndex(Ref, u32, u32);
    LLVMRemoveStringAttributeAtIndex(Ref, u32, *const c_char, u32);
    LLVMReplaceAllUsesWith(Ref, Ref);
    LLVMReplaceMDNodeOperandWith(Ref, u32, Ref);
    LLVMRunPasses(Ref, *const c_char, Ref, Ref) -> Ref;
    LLVMRunPassesOnFunction(Ref, *const c_char, Ref, Ref) -> Ref;
    LLVMSetAlignment(Ref, u32);
    LLVMSetAtomicSyncScopeID(Ref, u32);
    LLVMSetCmpXchgFailureOrdering(Ref, u32);
    LLVMSetCmpXchgSuccessOrdering(Ref, u32);
    LLVMSetComdat(Ref, Ref);
    LLVMSetCurrentDebugLocation2(Ref, Ref);
    LLVMSetDLLStorageClass(Ref, u32);
    LLVMSetDataLayout(Ref, *const c_char);
    LLVMSetExternallyInitialized(Ref, i32);
    LLVMSetFastMathFlags(Ref, u32);
    LLVMSetFunctionCallConv(Ref, u32);
    LLVMSetGlobalConstant(Ref, i32);
    LLVMSetInitializer(Ref, Ref);
    LLVMSetInstructionCallConv(Ref, u32);
    LLVMSetLinkage(Ref, u32);
    LLVMSetMetadata(Ref, u32, Ref);
    LLVMSetModuleDataLayout(Ref, Ref);
    LLVMSetModuleIdentifier(Ref, *const c_char, usize);
    LLVMSetModuleInlineAsm2(Ref, *const c_char, usize);
    LLVMSetNSW(Ref, i32);
    LLVMSetOperand(Ref, u32, Ref);
    LLVMSetOrdering(Ref, u32);
    LLVMSetPersonalityFn(Ref, Ref);
    LLVMSetSection(Ref, *const c_char);
    LLVMSetSourceFileName(Ref, *const c_char, usize);
    LLVMSetSubprogram(Ref, Ref);
    LLVMSetSuccessor(Ref, u32, Ref);
    LLVMSetTailCallKind(Ref, u32);
    LLVMSetTarget(Ref, *const c_char);
    LLVMSetTargetMachineAsmVerbosity(Ref, i32);
    LLVMSetValueName2(Ref, *const c_char, usize);
    LLVMSetVisibility(Ref, u32);
    LLVMSetVolatile(Ref, i32);
    LLVMStoreSizeOfType(Ref, Ref) -> u64;
    LLVMStripModuleDebugInfo(Ref) -> i32;
    LLVMStructGetTypeAtIndex(Ref, u32) -> Ref;
    LLVMStructTypeInContext(Ref, *mut Ref, u32, i32) -> Ref;
    LLVMTargetMachineEmitToMemoryBuffer(Ref, Ref, u32, *mut *mut c_char, *mut Ref) -> i32;
    LLVMTemporaryMDNode(Ref, *mut Ref, usize) -> Ref;
    LLVMTypeIsSized(Ref) -> i32;
    LLVMTypeOf(Ref) -> Ref;
    LLVMValueAsMetadata(Ref) -> Ref;
    LLVMValueMetadataEntriesGetKind(Ref, u32) -> u32;
    LLVMValueMetadataEntriesGetMetadata(Ref, u32) -> Ref;
    LLVMVectorType(Ref, u32) -> Ref;
    LLVMVerifyModule(Ref, u32, *mut *mut c_char) -> i32;
    LLVMVoidTypeInContext(Ref) -> Ref;
    LLVMWriteBitcodeToMemoryBuffer(Ref) -> Ref;
}
