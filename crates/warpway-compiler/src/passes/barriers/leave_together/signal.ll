define void @warpway.signal(ptr %word, i32 %bits) {
  atomicrmw or ptr %word, i32 %bits monotonic, align 4
  ret void
}
