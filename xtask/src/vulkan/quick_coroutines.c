// Preloaded into lavapipe 25, this saves its LLVM time, and changes nothing that a shader does.
//
// That driver makes every shader a coroutine. To see whether a variable must be kept across a suspension, LLVM compares
// every pair of its uses, of which a large shader has 100,000. It keeps a variable at once if its address has escaped.
// So variables become registers first where they can, and each of the others gets an idle conversion to an integer.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>

typedef void *Ref;
#define CALL(function, ...) ((Ref (*)())dlsym(llvm, #function))(__VA_ARGS__)

Ref LLVMRunPasses(Ref module, const char *passes, Ref machine, Ref options) {
  void *llvm = dlopen("libLLVM-15.so.1", RTLD_NOW | RTLD_NOLOAD);
  if (strcmp(passes, "default<O0>") == 0) {
    CALL(LLVMRunPasses, module, "mem2reg", machine, options);
    Ref context = CALL(LLVMGetModuleContext, module), builder = CALL(LLVMCreateBuilderInContext, context);
    for (Ref function = CALL(LLVMGetFirstFunction, module); function; function = CALL(LLVMGetNextFunction, function)) {
      Ref entry = CALL(LLVMGetFirstBasicBlock, function);
      for (Ref it = entry ? CALL(LLVMGetFirstInstruction, entry) : 0; it; it = CALL(LLVMGetNextInstruction, it))
        if (CALL(LLVMIsAAllocaInst, it)) {
          CALL(LLVMPositionBuilderBefore, builder, CALL(LLVMGetBasicBlockTerminator, entry));
          CALL(LLVMBuildPtrToInt, builder, it, CALL(LLVMInt64TypeInContext, context), "");
        }
    }
    CALL(LLVMDisposeBuilder, builder);
  }
  return CALL(LLVMRunPasses, module, passes, machine, options);
}
