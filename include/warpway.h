/* What a kernel in C or C++ can ask of its device. Warpway's compiler defines all of it.
 *
 *     clang -O2 -gline-tables-only -c -emit-llvm -Iinclude saxpy.c
 *     warpway run saxpy.bc --kernel saxpy --grid 1024 -- ARG...
 *
 * A kernel is a void function of scalars and pointers. See docs/other-languages.md.
 */
#ifndef WARPWAY_H
#define WARPWAY_H

#include <stddef.h>
#include <stdint.h>

/* Has GCC's C++ library compile all of `std::string` from its headers, as it does from C++20 on. */
#if defined(__cplusplus) && defined(__has_include)
#if __has_include(<bits/c++config.h>)
#include <bits/c++config.h>
#undef _GLIBCXX_EXTERN_TEMPLATE
#define _GLIBCXX_EXTERN_TEMPLATE -1
#endif
#endif

/* A position never changes, so the compiler may ask once. */
#define WARPWAY_POSITION __attribute__((const, nothrow))
/* Items meet here, so the compiler must neither copy the call into a branch's arms nor merge two. */
#if defined(__clang__)
#define WARPWAY_MEETING __attribute__((convergent, nomerge, nothrow))
#else
#define WARPWAY_MEETING
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* The item's position in the grid and in its group, and the group's in the grid. */
size_t warpway_global_id(unsigned dim) WARPWAY_POSITION;
size_t warpway_local_id(unsigned dim) WARPWAY_POSITION;
size_t warpway_group_id(unsigned dim) WARPWAY_POSITION;
/* The items of a group, and the groups of the grid. */
size_t warpway_group_size(unsigned dim) WARPWAY_POSITION;
size_t warpway_group_count(unsigned dim) WARPWAY_POSITION;

/* Waits for the whole group, and makes its writes visible to it. */
void warpway_barrier(void) WARPWAY_MEETING;

/* A block of the group's shared memory, which is not zeroed. The arguments are constants. Each call
 * in the IR is a block of its own, so call it once, at the top of the kernel. */
void *warpway_shared(size_t bytes, size_t align) WARPWAY_MEETING;
#define WARPWAY_SHARED(type, count) \
    ((type *)warpway_shared(sizeof(type) * (count), __alignof__(type)))
/* The block that is sized at launch, aligned to 16. */
void *warpway_shared_dynamic(void) WARPWAY_POSITION;

/* A subgroup is 32 neighbouring items, all of which must come to the same call. */
#define WARPWAY_SUBGROUP_SIZE 32
/* What the item at `lane` passes, or this item's own value if there is no such lane. */
uint32_t warpway_subgroup_shuffle(uint32_t value, uint32_t lane) WARPWAY_MEETING;
/* A bit for each lane whose vote is not 0. */
uint32_t warpway_subgroup_ballot(uint32_t vote) WARPWAY_MEETING;

/* Promises that no group has more items than this constant, so that each can have more registers. */
void warpway_group_limit(size_t items);
/* Promises that every group has this size, in constants. A launch with another is an error. */
void warpway_group_shape(size_t width, size_t height, size_t depth);
/* Lets the kernel's float arithmetic be reordered, fused and approximated. */
void warpway_fast_math(void);

/* Ends the item with a constant message, in which {0} to {3} stand for the words. */
void warpway_fault(const char *message, uint64_t a, uint64_t b, uint64_t c, uint64_t d)
    __attribute__((noreturn, cold));

#ifdef __cplusplus
}
#endif

#undef WARPWAY_POSITION
#undef WARPWAY_MEETING

#endif
