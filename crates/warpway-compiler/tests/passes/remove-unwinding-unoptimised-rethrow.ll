; pass: remove-unwinding
; Cleaning up and throwing again is no catch, and a function from -O0 is not passed over.
declare void @work()
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_rethrow()
declare i32 @personality(...)

define void @guarded() noinline optnone personality ptr @personality {
  invoke void @work() to label %done unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } catch ptr null
  call ptr @__cxa_begin_catch(ptr null)
  br label %again
again:
  call void @__cxa_rethrow()
  unreachable
done:
  ret void
}
; expect:
;   declare void @work()
;   declare ptr @__cxa_begin_catch(ptr)
;   declare void @__cxa_rethrow()
;   declare i32 @personality(...)
;   define void @guarded() {
;     call void @work()
;     br label %done
;   done:
;     ret void
;   }
