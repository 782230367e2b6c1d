; Has arguments of each kind, and uses every part of the launcher's state, a variable and a
; constructor. Item 1 faults if `%how` is not 0. The samples beside this were made from it.
declare i64 @warpway_local_id(i32)
declare i64 @warpway_group_size(i32)
declare ptr @malloc(i64)
declare i32 @puts(ptr)
declare ptr @warpway_shared_dynamic()
declare void @warpway_fault(ptr, i64, i64, i64, i64)
declare void @__assert_fail(ptr, ptr, i32, ptr)
@template = constant [13 x i8] c"{1} of {{{0}\00"
@word = constant [3 x i8] c"hi\00"
@file = constant [4 x i8] c"k.c\00"
@seed = global i64 0
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @sow, ptr null }]
@place = global ptr @seed
define internal void @sow() {
  %items = call i64 @warpway_group_size(i32 0)
  %nine = mul i64 %items, 9
  store i64 %nine, ptr @seed
  ret void
}
define internal i64 @depth(i64 %n) noinline {
  %slot = alloca i64
  store volatile i64 %n, ptr %slot
  %done = icmp eq i64 %n, 0
  br i1 %done, label %end, label %more
more:
  %less = sub i64 %n, 1
  %below = call i64 @depth(i64 %less)
  %own = load volatile i64, ptr %slot
  %sum = add i64 %below, %own
  ret i64 %sum
end:
  ret i64 0
}
define void @k(i8 %how, ptr %out, float %x, ptr byval([3 x i32]) %triple, i64 %n) {
  %id = call i64 @warpway_local_id(i32 0)
  %chosen = icmp eq i64 %id, 1
  %way = select i1 %chosen, i8 %how, i8 0
  switch i8 %way, label %work [i8 1, label %fault  i8 2, label %assert]
fault:
  call void @warpway_fault(ptr @template, i64 %n, i64 %id, i64 0, i64 0)
  unreachable
assert:
  call void @__assert_fail(ptr @word, ptr @file, i32 12, ptr null)
  unreachable
work:
  call i32 @puts(ptr @word)
  %at = getelementptr i32, ptr %triple, i64 %id
  %member = load i32, ptr %at
  %shared = call ptr @warpway_shared_dynamic()
  %own = getelementptr i32, ptr %shared, i64 %id
  store volatile i32 %member, ptr %own
  %kept = load volatile i32, ptr %own
  %block = call ptr @malloc(i64 8)
  %seeded = load volatile ptr, ptr @place
  %first = load volatile i64, ptr %seeded
  store volatile i64 %first, ptr %block
  %a = load volatile i64, ptr %block
  %b = zext i32 %kept to i64
  %c = fptoui float %x to i64
  %d = call i64 @depth(i64 %n)
  %ab = add i64 %a, %b
  %cd = add i64 %c, %d
  %all = add i64 %ab, %cd
  %to = getelementptr i64, ptr %out, i64 %id
  store i64 %all, ptr %to
  ret void
}
