; pass: fold-feature-detection
; `a::find::FN` is filled. Any code of its module could set `a::HOOK`, so that stays.
@_RNvNvC1a4find2FN = global ptr @choose
@_RNvC1a4HOOK = global ptr @install

declare void @chosen()

define void @choose() {
  store ptr @chosen, ptr @_RNvNvC1a4find2FN
  ret void
}

define void @install() {
  store ptr @chosen, ptr @_RNvC1a4HOOK
  ret void
}

define void @kernel() "warpway-kernel" {
  %find = load ptr, ptr @_RNvNvC1a4find2FN
  call void %find()
  %hook = load ptr, ptr @_RNvC1a4HOOK
  call void %hook()
  ret void
}
; expect:
;   @_RNvC1a4HOOK = local_unnamed_addr global ptr @install
;   declare void @chosen()
;   define void @choose() local_unnamed_addr  {
;     ret void
;   }
;   define void @install()  {
;     store ptr @chosen, ptr @_RNvC1a4HOOK, align 8
;     ret void
;   }
;   define void @kernel() local_unnamed_addr "warpway-kernel" {
;     tail call void @chosen()
;     %hook = load ptr, ptr @_RNvC1a4HOOK, align 8
;     tail call void %hook()
;     ret void
;   }
