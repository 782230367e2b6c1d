//! `std::string`: the members that optimised code calls, before C++20 put them all into the headers.

use core::ptr::null;

use crate::runtime::c::fault;
use crate::runtime::c::strings::{memchr, memcmp, strlen};
use crate::runtime::heap::{__warpway_c_free as free, __warpway_c_malloc as malloc};

/// The characters that fit into the string itself.
const LOCAL: usize = 15;
const LONGEST: usize = usize::MAX >> 2;
const NOWHERE: usize = usize::MAX;

#[repr(C)]
struct Fields {
    data: *mut u8,
    length: usize,
    /// The characters of a short string, or first the capacity of a long one.
    local: [usize; 2],
}

/// A valid string. It may point into itself, and so is never borrowed.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
struct Text(*mut Fields);

/// Room for `capacity` characters, which becomes at least twice the `old`.
fn create(capacity: &mut usize, old: usize) -> *mut u8 {
    if *capacity > LONGEST {
        fault(c"threw std::length_error");
    } else if *capacity > old {
        *capacity = (*capacity).max(2 * old).min(LONGEST);
    }
    Some(malloc(*capacity + 1))
        .filter(|it| !it.is_null())
        .unwrap_or_else(|| fault(c"threw std::bad_alloc"))
}

unsafe fn compare((left, length): (*mut u8, usize), right: *const u8, other: usize) -> i32 {
    // SAFETY: the caller passes so many characters on each side.
    match unsafe { memcmp(left, right, length.min(other)) } {
        0 => (length.wrapping_sub(other) as i64).clamp(i32::MIN.into(), i32::MAX.into()) as i32,
        difference => difference,
    }
}

impl Text {
    fn data(self) -> *mut u8 {
        // SAFETY: the string is valid.
        unsafe { (*self.0).data }
    }

    fn len(self) -> usize {
        // SAFETY: the string is valid.
        unsafe { (*self.0).length }
    }

    fn at(self, index: usize) -> *mut u8 {
        self.data().wrapping_add(index)
    }

    fn local(self) -> *mut u8 {
        self.0.wrapping_byte_add(core::mem::offset_of!(Fields, local)).cast()
    }

    fn capacity(self) -> usize {
        // SAFETY: the string is valid.
        if self.data() == self.local() { LOCAL } else { unsafe { (*self.0).local[0] } }
    }

    /// The start and the length of at most `count` characters from `start` on.
    fn part(self, start: usize, count: usize) -> (*mut u8, usize) {
        (
            self.at(start),
            count.min(
                self.len().checked_sub(start).unwrap_or_else(|| fault(c"threw std::out_of_range")),
            ),
        )
    }

    fn first(self, start: usize, length: usize, test: impl Fn(*mut u8) -> bool) -> usize {
        (start..(self.len() + 1).saturating_sub(length))
            .find(|&at| test(self.at(at)))
            .unwrap_or(NOWHERE)
    }

    fn last(self, start: usize, length: usize, test: impl Fn(*mut u8) -> bool) -> usize {
        let end = (self.len() + 1).saturating_sub(length).min(start.saturating_add(1));
        (0..end).rfind(|&at| test(self.at(at))).unwrap_or(NOWHERE)
    }
}

/// Each member has a name here, then whether it is `const`, and the end of its mangled names.
macro_rules! members {
    ($($name:ident $constant:literal [$first:literal $($other:literal)*] ($($parameter:ident: $ty:ty),*) $(-> $result:ty)? $body:block)*) => {$(
        members!(@all $name $constant [$first $($other)*] ($($parameter: $ty),*) [$($result)?] $body);
    )*};
    (@all $name:ident $constant:literal [$($end:literal)*] $parameters:tt $result:tt $body:block) => {
        members!(@one [] $name $parameters $result $body);
        $(const _: () = {
            members!(@one [#[unsafe(export_name = concat!("__warpway_c__ZN", $constant, "St7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE", $end))]] exported $parameters $result $body);
        };)*
    };
    (@one [$($attribute:tt)*] $name:ident $parameters:tt [$($result:ty)?] $body:block) => {
        $($attribute)*
        #[allow(dead_code, unused_unsafe)]
        unsafe extern "C" fn $name $parameters $(-> $result)? {
            // SAFETY: the caller keeps the member's contract.
            unsafe { $body }
        }
    };
}

members! {
    new "" ["C1Ev" "C2Ev"] (this: Text) {
        (*this.0).data = this.local();
        set_length(this, 0)
    }
    set_length "" ["13_M_set_lengthEm"] (this: Text, length: usize) { ((*this.0).length, *this.at(length)) = (length, 0) }
    allocate "" ["9_M_createERmm"] (_this: Text, capacity: &mut usize, old: usize) -> *mut u8 { create(capacity, old) }
    dispose "" ["10_M_disposeEv" "D1Ev" "D2Ev"] (this: Text) {
        if this.data() != this.local() {
            free(this.data())
        }
    }
    take "" ["C1EOS4_" "C2EOS4_"] (this: Text, other: Text) {
        this.0.copy_from_nonoverlapping(other.0, 1);
        if other.data() == other.local() {
            (*this.0).data = this.local();
        }
        new(other)
    }
    swap "" ["4swapERS4_"] (this: Text, other: Text) {
        let mut spare = core::mem::MaybeUninit::uninit();
        let spare = Text(spare.as_mut_ptr());
        if this != other {
            [(spare, this), (this, other), (other, spare)].into_iter().for_each(|(to, from)| take(to, from))
        }
    }
    fill "" ["12_M_constructEmc" "18_M_construct_aux_2Emc"] (this: Text, count: usize, character: u8) {
        new(this);
        if count > LOCAL {
            let mut capacity = count;
            ((*this.0).data, (*this.0).local[0]) = (create(&mut capacity, 0), capacity);
        }
        this.data().write_bytes(character, count);
        set_length(this, count)
    }
    substring "K" ["6substrEmm"] (out: Text, this: Text, start: usize, count: usize) {
        let (from, count) = this.part(start, count);
        fill(out, count, 0);
        out.data().copy_from_nonoverlapping(from, count)
    }
    clone "" ["C1ERKS4_" "C2ERKS4_"] (this: Text, other: Text) { substring(this, other, 0, NOWHERE) }

    reallocate "" ["9_M_mutateEmmPKcm"] (this: Text, start: usize, old: usize, text: *const u8, new: usize) {
        let mut capacity = this.len() + new - old;
        let data = create(&mut capacity, this.capacity());
        data.copy_from_nonoverlapping(this.data(), start);
        if !text.is_null() {
            data.add(start).copy_from_nonoverlapping(text, new);
        }
        data.add(start + new).copy_from_nonoverlapping(this.at(start + old), this.len() - start - old);
        dispose(this);
        ((*this.0).data, (*this.0).local[0]) = (data, capacity)
    }
    replace_in_place "" ["15_M_replace_coldEPcmPKcmm"] (_this: Text, place: *mut u8, old: usize, text: *const u8, new: usize, rest: usize) {
        // The new text may be a part of the string. What lies in the rest of that moves with it.
        let (tail, count) = (place.add(old), if text.is_null() { 0 } else { new });
        let is_moved = |from: *const u8| new > old && from.addr().wrapping_sub(tail.addr()) < rest;
        let unmoved = (0..count).take_while(|&at| !is_moved(text.add(at))).count();
        if new > old {
            place.add(new).copy_from(tail, rest);
        }
        if count > 0 {
            place.copy_from(text, unmoved);
            place.add(unmoved).copy_from(text.wrapping_add(unmoved + new.saturating_sub(old)), count - unmoved);
        }
        if new < old {
            place.add(new).copy_from(tail, rest);
        }
    }
    replace "" ["10_M_replaceEmmPKcm" "7replaceEmmPKcm"] (this: Text, start: usize, count: usize, text: *const u8, new: usize) -> Text {
        let (place, old) = this.part(start, count);
        let length = Some((this.len() - old).saturating_add(new)).filter(|&it| it <= LONGEST);
        let length = length.unwrap_or_else(|| fault(c"threw std::length_error"));
        match length > this.capacity() {
            true => reallocate(this, start, old, text, new),
            false => replace_in_place(this, place, old, text, new, this.len() - start - old),
        }
        set_length(this, length);
        this
    }
    replace_by_run "" ["14_M_replace_auxEmmmc"] (this: Text, start: usize, old: usize, count: usize, character: u8) -> Text {
        replace(this, start, old, null(), count).at(start).write_bytes(character, count);
        this
    }
    append "" ["9_M_appendEPKcm" "6appendEPKcm"] (this: Text, text: *const u8, count: usize) -> Text { replace(this, this.len(), 0, text, count) }
    append_text "" ["6appendEPKc" "pLEPKc"] (this: Text, text: *const u8) -> Text { append(this, text, strlen(text)) }
    append_string "" ["6appendERKS4_" "pLERKS4_"] (this: Text, other: Text) -> Text { append(this, other.data(), other.len()) }
    push "" ["9push_backEc"] (this: Text, character: u8) { replace_by_run(this, this.len(), 0, 1, character); }
    insert "" ["6insertEmPKc"] (this: Text, start: usize, text: *const u8) -> Text { replace(this, start, 0, text, strlen(text)) }
    assign_text "" ["6assignEPKc" "aSEPKc"] (this: Text, text: *const u8) -> Text { replace(this, 0, NOWHERE, text, strlen(text)) }
    assign "" ["9_M_assignERKS4_"] (this: Text, other: Text) { replace(this, 0, NOWHERE, other.data(), other.len()); }
    erase "" ["8_M_eraseEmm"] (this: Text, start: usize, count: usize) { replace(this, start, count, null(), 0); }
    erase_checked "" ["5eraseEmm"] (this: Text, start: usize, count: usize) -> Text { replace(this, start, count, null(), 0) }
    resize "" ["6resizeEmc"] (this: Text, length: usize, character: u8) {
        replace_by_run(this, length.min(this.len()), NOWHERE, length.saturating_sub(this.len()), character);
    }
    reserve "" ["7reserveEm"] (this: Text, capacity: usize) {
        if capacity > this.capacity() {
            reallocate(this, this.len(), 0, null(), capacity - this.len());
            set_length(this, this.len())
        }
    }
    shrink "" ["7reserveEv"] (this: Text) {
        let mut spare = core::mem::MaybeUninit::uninit();
        let spare = Text(spare.as_mut_ptr());
        take(spare, this);
        clone(this, spare);
        dispose(spare)
    }

    copy "K" ["4copyEPcmm"] (this: Text, to: *mut u8, count: usize, start: usize) -> usize {
        let (from, count) = this.part(start, count);
        to.copy_from(from, count);
        count
    }
    compare_text "K" ["7compareEPKc"] (this: Text, text: *const u8) -> i32 { compare(this.part(0, NOWHERE), text, strlen(text)) }
    compare_string "K" ["7compareERKS4_"] (this: Text, other: Text) -> i32 { compare(this.part(0, NOWHERE), other.data(), other.len()) }
    compare_part "K" ["7compareEmmPKcm"] (this: Text, start: usize, count: usize, text: *const u8, length: usize) -> i32 {
        compare(this.part(start, count), text, length)
    }
    compare_part_text "K" ["7compareEmmPKc"] (this: Text, start: usize, count: usize, text: *const u8) -> i32 {
        compare_part(this, start, count, text, strlen(text))
    }
    compare_part_string "K" ["7compareEmmRKS4_"] (this: Text, start: usize, count: usize, other: Text) -> i32 {
        compare_part(this, start, count, other.data(), other.len())
    }
    compare_parts "K" ["7compareEmmRKS4_mm"] (this: Text, start: usize, count: usize, other: Text, from: usize, length: usize) -> i32 {
        let (text, length) = other.part(from, length);
        compare_part(this, start, count, text, length)
    }

    find "K" ["4findEPKcmm"] (this: Text, text: *const u8, start: usize, count: usize) -> usize { this.first(start, count, |at| memcmp(at, text, count) == 0) }
    find_back "K" ["5rfindEPKcmm"] (this: Text, text: *const u8, start: usize, count: usize) -> usize { this.last(start, count, |at| memcmp(at, text, count) == 0) }
    find_one "K" ["4findEcm"] (this: Text, character: u8, start: usize) -> usize { this.first(start, 1, |at| *at == character) }
    find_one_back "K" ["5rfindEcm"] (this: Text, character: u8, start: usize) -> usize { this.last(start, 1, |at| *at == character) }
    find_other "K" ["17find_first_not_ofEcm"] (this: Text, character: u8, start: usize) -> usize { this.first(start, 1, |at| *at != character) }
    find_other_back "K" ["16find_last_not_ofEcm"] (this: Text, character: u8, start: usize) -> usize { this.last(start, 1, |at| *at != character) }
    find_any "K" ["13find_first_ofEPKcmm"] (this: Text, set: *const u8, start: usize, count: usize) -> usize {
        this.first(start, 1, |at| !memchr(set, (*at).into(), count).is_null())
    }
    find_any_back "K" ["12find_last_ofEPKcmm"] (this: Text, set: *const u8, start: usize, count: usize) -> usize {
        this.last(start, 1, |at| !memchr(set, (*at).into(), count).is_null())
    }
    find_none "K" ["17find_first_not_ofEPKcmm"] (this: Text, set: *const u8, start: usize, count: usize) -> usize {
        this.first(start, 1, |at| memchr(set, (*at).into(), count).is_null())
    }
    find_none_back "K" ["16find_last_not_ofEPKcmm"] (this: Text, set: *const u8, start: usize, count: usize) -> usize {
        this.last(start, 1, |at| memchr(set, (*at).into(), count).is_null())
    }
}
