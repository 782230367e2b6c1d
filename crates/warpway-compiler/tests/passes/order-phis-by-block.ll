; pass: order-phis
define i32 @kernel(i32 %x) "warpway-kernel" {
start:
  switch i32 %x, label %a [ i32 0, label %b i32 1, label %c i32 2, label %d i32 3, label %e i32 4, label %f i32 5, label %g i32 6, label %h i32 7, label %i ]
a:
  br label %join
b:
  br label %join
c:
  br label %join
d:
  br label %join
e:
  br label %join
f:
  br label %join
g:
  br label %join
h:
  br label %join
i:
  br label %join
join:
  %long = phi i32 [ 4, %d ], [ 2, %b ], [ 3, %c ], [ 1, %a ], [ 7, %g ], [ 9, %i ], [ 5, %e ], [ 8, %h ], [ 6, %f ], [ %long, %join ]
  %again = icmp eq i32 %long, %x
  br i1 %again, label %join, label %end
end:
  ret i32 %long
}
; expect:
;   define i32 @kernel(i32 %x) "warpway-kernel" {
;   start:
;     switch i32 %x, label %a [
;       i32 0, label %b
;       i32 1, label %c
;       i32 2, label %d
;       i32 3, label %e
;       i32 4, label %f
;       i32 5, label %g
;       i32 6, label %h
;       i32 7, label %i
;     ]
;   a:
;     br label %join
;   b:
;     br label %join
;   c:
;     br label %join
;   d:
;     br label %join
;   e:
;     br label %join
;   f:
;     br label %join
;   g:
;     br label %join
;   h:
;     br label %join
;   i:
;     br label %join
;   join:
;     %long = phi i32 [ 1, %a ], [ 2, %b ], [ 3, %c ], [ 4, %d ], [ 5, %e ], [ 6, %f ], [ 7, %g ], [ 8, %h ], [ 9, %i ], [ %long, %join ]
;     %again = icmp eq i32 %long, %x
;     br i1 %again, label %join, label %end
;   end:
;     ret i32 %long
;   }
