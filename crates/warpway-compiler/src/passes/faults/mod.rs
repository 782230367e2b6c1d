//! From checks and panics to a record and a return.

mod check_stack;
mod drop_fault_marks;
mod drop_proved_checks;
mod mark_late_faults;
mod number_fault_sites;
mod propagate_faults;
mod return_zero_on_fault;

pub(super) use drop_proved_checks::ProvedChecks;
pub(crate) use mark_late_faults::mark_fault_at;

super::table! {
    check_stack,
    drop_fault_marks,
    drop_proved_checks,
    forget_inferred_attributes = crate::ir::forget_inferred_attributes,
    mark_late_faults,
    number_fault_sites,
    propagate_faults,
    return_zero_on_fault,
}
