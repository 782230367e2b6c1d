; pass: uniformity
declare void @warpway_barrier()
declare void @warpway_unwind()
declare i64 @warpway_local_id(i32)

define void @kernel(i64 %n) "warpway-kernel" {
  %id = call i64 @warpway_local_id(i32 0)
  %inside = icmp ult i64 %id, %n
  br i1 %inside, label %wait, label %done
wait:
  call void @warpway_barrier()
  br label %done
done:
  ret void
}
; expect:
;   declare void @warpway_barrier()
;   declare void @warpway_unwind()
;   declare i64 @warpway_local_id(i32)
;   define void @kernel(i64 %n) "warpway-kernel" {
;     %id = call i64 @warpway_local_id(i32 0)
;     %inside = icmp ult i64 %id, %n
;     br i1 %inside, label %wait, label %done
;   wait:
;     call void @warpway_barrier()
;     br label %done
;   done:
;     ret void
;   }
;   uniform: 
;   collectives are uniform: false
