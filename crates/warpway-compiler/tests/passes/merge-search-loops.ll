; pass: merge-search-loops
; The sum stays as it is while the search goes on. A loop that starts its counter anew is no search.
define i32 @sum_of_odd(i32 %end) {
start:
  br label %outer
outer:
  %sum = phi i32 [ 0, %start ], [ %more, %work ]
  %from = phi i32 [ 0, %start ], [ %next, %work ]
  br label %inner
inner:
  %k = phi i32 [ %from, %outer ], [ %next, %test ]
  %is.over = icmp eq i32 %k, %end
  br i1 %is.over, label %done, label %test
test:
  %next = add i32 %k, 1
  %is.odd = trunc i32 %k to i1
  br i1 %is.odd, label %work, label %inner
work:
  %more = add i32 %sum, %k
  br label %outer
done:
  ret i32 %sum
}
define void @nested(i1 %again) {
start:
  br label %outer
outer:
  br label %inner
inner:
  %k = phi i32 [ 0, %outer ], [ %next, %inner ]
  %next = add i32 %k, 1
  br i1 %again, label %inner, label %latch
latch:
  br label %outer
}
; expect:
;   define i32 @sum_of_odd(i32 %end) {
;   start:
;     br label %outer
;   outer:
;     %sum = phi i32 [ 0, %start ], [ %0, %round ]
;     %from = phi i32 [ 0, %start ], [ %1, %round ]
;     %k = phi i32 [ 0, %start ], [ %2, %round ]
;     br label %inner
;   inner:
;     %is.over = icmp eq i32 %k, %end
;     br i1 %is.over, label %done, label %test
;   test:
;     %next = add i32 %k, 1
;     %is.odd = trunc i32 %k to i1
;     br i1 %is.odd, label %work, label %round
;   work:
;     %more = add i32 %sum, %k
;     br label %round
;   done:
;     ret i32 %sum
;   round:
;     %0 = phi i32 [ %more, %work ], [ %sum, %test ]
;     %1 = phi i32 [ %next, %work ], [ %from, %test ]
;     %2 = phi i32 [ %next, %work ], [ %next, %test ]
;     br label %outer
;   }
;   define void @nested(i1 %again) {
;   start:
;     br label %outer
;   outer:
;     br label %inner
;   inner:
;     %k = phi i32 [ 0, %outer ], [ %next, %inner ]
;     %next = add i32 %k, 1
;     br i1 %again, label %inner, label %latch
;   latch:
;     br label %outer
;   }
