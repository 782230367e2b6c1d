; pass: remove-unwinding
; A pad that only cleans up leaves nothing behind.
declare void @work()
declare i32 @personality(...)

define void @twice() personality ptr @personality {
  invoke void @work() to label %again unwind label %cleanup
again:
  invoke void @work() to label %done unwind label %catch
cleanup:
  %panic = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %panic
catch:
  landingpad { ptr, i32 } catch ptr null
  br label %done
done:
  ret void
}
; expect:
;   declare void @work()
;   declare i32 @personality(...)
;   define void @twice() {
;     call void @work()
;     br label %again
;   again:
;     call void @warpway.catch()
;     call void @work()
;     br label %done
;   done:
;     ret void
;   }
;   declare void @warpway.catch()
